package text_test

import (
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/text"
)

func TestLine(t *testing.T) {
	for name, tc := range map[string]struct {
		in    string
		limit int
		want  string
	}{
		"plain text stays":           {"déjà vu", 9, "déjà vu"},
		"whitespace folds":           {" a\r\n\tb\u2028c ", 80, "a b c"},
		"terminal escapes go":        {"\x1b[2Ja", 80, "\ufffd[2Ja"},
		"bidi overrides go":          {"a\u202eb", 80, "a\ufffdb"},
		"invalid UTF-8 goes":         {"a\xffb", 80, "a\ufffdb"},
		"long text is cut":           {"one two three", 11, "one two..."},
		"a character is never split": {"ééééé", 8, "éé..."},
		"no room for text":           {"abcdef", 2, ".."},
		"no room at all":             {"abcdef", -1, ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, text.Line(tc.in, tc.limit)) })
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a \x00\xff\u202e é b", uint8(9))
	f.Fuzz(func(t *testing.T, in string, limit uint8) {
		line := text.Line(in, int(limit))
		require.LessOrEqual(t, len(line), int(limit))
		require.True(t, utf8.ValidString(line))
		require.Equal(t, line, text.Line(line, int(limit)))
		for _, r := range line {
			require.True(t, unicode.IsPrint(r))
		}
	})
}

func TestList(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	assert.Empty(t, text.List(nil, 2))
	assert.Equal(t, "a", text.List(names[:1], 2))
	assert.Equal(t, "a, b and c", text.List(names[:3], 3))
	assert.Equal(t, "a, b and 3 more", text.List(names, 2))
	assert.Equal(t, "a and 4 more", text.List(names, 0))
}
