// Package version says which build of katagate this is.
package version

// Version is set by the Makefile at link time.
var Version = "dev"
