package model

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var survey = flag.String("survey", "", `"all" lists each way in which the histories fail, and "first" stops at one`)

var surveyLayered = flag.Bool("layered", false, "the survey's pool kata-oc has a layered image")

// particulars are what differs between two failures of one kind: the names of nodes and configs, and lists.
var particulars = regexp.MustCompile(`\b([nmjh]\d+|failing|held|rendered-[a-z0-9-]+)\b|\[.*`)

// brokenBy runs one history, and returns what it broke, if anything.
func brokenBy(h *history) (broken brokenPromise) {
	defer func() {
		switch ended := recover().(type) {
		case nil:
		case brokenPromise:
			broken = ended
		default:
			panic(ended)
		}
	}()
	h.World.t = catcher{}
	h.run()
	return ""
}

// TestSurvey shrinks no failure. Each seed that it
// prints repeats one history, with -rapid.seed and -rapid.checks=1.
func TestSurvey(t *testing.T) {
	if *survey == "" {
		t.Skip("needs -survey")
	}
	seed, err := strconv.ParseUint(flag.Lookup("rapid.seed").Value.String(), 10, 64)
	require.NoError(t, err)
	require.NotZero(t, seed, "a survey needs a fixed seed")

	seeds, count := map[string][]uint64{}, uint64(0)
	rapid.Check(t, func(source *rapid.T) {
		if *survey == "first" && len(seeds) > 0 {
			return
		}
		seed += count // as rapid does
		count++
		h := newHistory(source)
		if *surveyLayered {
			h.layered()
		}
		if broken := brokenBy(h); broken != "" {
			firstLine, _, _ := strings.Cut(string(broken), "\n")
			if *survey == "first" {
				t.Logf("history %d (seed %d) breaks %s", count, seed, firstLine)
			}
			kind := particulars.ReplaceAllString(firstLine, "_")
			seeds[kind] = append(seeds[kind], seed)
		}
	})
	for _, kind := range slices.Sorted(maps.Keys(seeds)) {
		t.Errorf("%4d  %s  %v", len(seeds[kind]), kind, seeds[kind][:min(4, len(seeds[kind]))])
	}
}
