package report

import (
	"slices"

	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/cli/source"
)

// Gathered says what went into an archive, and what did not.
type Gathered struct {
	File string `json:"file"`
	source.Summary
}

// Draw lists what is left out, so that the sender knows what they send.
func (g *Gathered) Draw(page *screen.Page) {
	objects := 0
	for _, n := range g.Objects {
		objects += n
	}
	page.Heading("Wrote %s, with %s and %s.", g.File, count(objects, "object"), count(g.Logs, "log"))
	page.Say(0, screen.Plain, "It shows the names of nodes, namespaces and pods, and node labels.")
	drawBullets(page, "Could not be read", slices.Concat(g.MissingObjects, g.MissingLogs))
	drawBullets(page, "Left out on purpose", g.Withheld)
}
