// Harrow builds a C or C++ project, writes harnesses for it, fuzzes them and reports the bugs.
package main

import (
	"os"

	"harrow/internal/front/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
