package screen

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryWayOntoAPageIsCleaned(t *testing.T) {
	const dirty = "a\x1b[2J\r\nb"
	page := &Page{Width: 80}
	page.Heading("%s", dirty)
	page.Say(0, Bad, dirty)
	page.Command(0, dirty)
	page.Row(0, []int{0}, []Cell{{Text: dirty, Tone: Good}}, dirty)
	assert.Equal(t, strings.ReplaceAll("X\nX\nX\nX  X\n", "X", "a\ufffd[2J b"), page.String())
}

func TestColourTakesNoRoom(t *testing.T) {
	page := &Page{Width: 15, Colour: true}
	page.Row(1, []int{4}, []Cell{{Text: "ok", Tone: Good}}, "one two three")
	assert.Equal(t, " \x1b[32mok\x1b[0m    one two\n       three\n", page.String())
}

func TestALongPathStaysWhole(t *testing.T) {
	page := &Page{Width: 12}
	page.Row(0, []int{4}, []Cell{{Text: "FAIL"}}, "/usr/bin/x is gone")
	assert.Equal(t, "FAIL\n  /usr/bin/x\n      is\n      gone\n", page.String())
}

func TestNamesFitTheRoom(t *testing.T) {
	names := []string{"worker-0", "worker-1", "worker-2", "worker-3"}
	assert.Equal(t, "worker-0, worker-1, worker-2 and worker-3", Names(names, 41))
	assert.Equal(t, "worker-0, worker-1 and 2 more", Names(names, 38))
	assert.Equal(t, "worker-0 and 3 more", Names(names, 0))
}

func TestRedrawErasesWhatItDrew(t *testing.T) {
	var written strings.Builder
	out := &Output{Writer: &written}
	require.False(t, out.NewPage().Colour, "this is no terminal")
	require.NoError(t, out.Redraw(&Page{lines: []string{"first"}}))
	require.NoError(t, out.Redraw(&Page{lines: []string{"first"}}))
	require.NoError(t, out.Print(&Page{lines: []string{"last"}}))
	assert.Equal(t, wrapOff+"first\n"+wrapOn+"\r\x1b[1A"+clearFromHere+"last\n", written.String())
}
