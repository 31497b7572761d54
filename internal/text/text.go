// Package text bounds and cleans the words that go into statuses, logs and
// terminals.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// Line makes untrusted text one printable line of at most limit bytes.
// Whitespace is folded to single spaces. Invalid UTF-8, and characters that
// could steer a terminal or reorder what it shows, become U+FFFD. Text that
// is cut ends in "...". Applying Line twice changes nothing more.
func Line(s string, limit int) string {
	line := strings.Map(printable, strings.Join(strings.Fields(s), " "))
	if len(line) <= limit {
		return line
	}
	if limit <= len(ellipsis) {
		return ellipsis[:max(limit, 0)]
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(line[end]) {
		end--
	}
	return strings.TrimSuffix(line[:end], " ") + ellipsis
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return utf8.RuneError
}

// List spells out at most limit names, in the order given, and counts the
// rest: "a", "a and b", "a, b and 3 more". It always shows the first name.
func List(names []string, limit int) string {
	limit = max(limit, 1)
	switch n := len(names); {
	case n == 0:
		return ""
	case n == 1:
		return names[0]
	case n <= limit:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), n-limit)
	}
}
