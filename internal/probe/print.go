package probe

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

const (
	tableWidth   = 80
	messageStart = 25
)

// Table lays checks out for a terminal of 80 columns.
func Table(checks []katav1.Check) string {
	var b strings.Builder
	heading := katav1.Check{Name: "CHECK", Result: "RESULT", Message: "MESSAGE"}
	for _, check := range append([]katav1.Check{heading}, checks...) {
		margin := fmt.Sprintf("%-16s%s", check.Name, check.Result)
		for _, line := range wrap(check.Message, tableWidth-messageStart) {
			// A path too long for its column stays whole, to be copied, and
			// gives up indentation instead.
			start := max(0, min(messageStart, tableWidth-utf8.RuneCountInString(line)))
			b.WriteString(strings.TrimRight(fmt.Sprintf("%-*s%s", start, margin, line), " ") + "\n")
			margin = ""
		}
	}
	return b.String()
}

// wrap breaks a message between words. The first line never exceeds the width,
// even if that leaves it empty.
func wrap(message string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(message) {
		last := len(lines) - 1
		if longer := strings.TrimSpace(lines[last] + " " + word); utf8.RuneCountInString(longer) <= width {
			lines[last] = longer
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Causes returns the checks that did not pass, without those that only waited
// for one of them.
func Causes(checks []katav1.Check) []katav1.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(check katav1.Check) bool {
		return check.Result == katav1.CheckPass || strings.HasPrefix(check.Message, notChecked)
	})
}

// Summary says in one line how the checks went, naming only the causes.
func Summary(checks []katav1.Check) string {
	var failed, unsure []string
	for _, check := range Causes(checks) {
		if check.Result == katav1.CheckFail {
			failed = append(failed, check.Name)
		} else {
			unsure = append(unsure, check.Name)
		}
	}
	var parts []string
	if len(failed) > 0 {
		parts = append(parts, text.List(failed, len(failed))+" failed")
	}
	if len(unsure) > 0 {
		parts = append(parts, "cannot tell for "+text.List(unsure, len(unsure)))
	}
	if len(parts) == 0 {
		return "all checks passed"
	}
	return strings.Join(parts, "; ")
}
