// Typecheck type-checks the program and all that it imports, for the platform
// that its arguments name. Compiling them would take minutes for each platform.
// Run it in the interop folder, whose module keeps its libraries out of the main build.
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: typecheck GOOS GOARCH")
	}
	env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+os.Args[1], "GOARCH="+os.Args[2])
	mode := packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesSizes
	loaded, err := packages.Load(&packages.Config{Dir: "..", Mode: mode, Env: env}, "crosswire/cmd/...")
	if err != nil || len(loaded) == 0 {
		log.Fatalf("no package was loaded: %v", err)
	}
	if packages.PrintErrors(loaded) > 0 {
		os.Exit(1)
	}
}
