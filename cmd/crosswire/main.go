// Command crosswire is a firewall for AI agents, on their MCP and A2A wires.
package main

import (
	"os"

	"crosswire/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(cli.Main())
}
