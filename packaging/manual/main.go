// Command manual writes Harrow's man pages and shell completions below a share folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"harrow/internal/front/cli"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: manual FOLDER VERSION")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func write(share, version string) error {
	root := cli.Commands()
	root.DisableAutoGenTag = true
	root.Long += "\n\nState lives in $HARROW_HOME, by default $XDG_DATA_HOME/harrow.\n\n" +
		"The exit status is 0 when done, 1 on failure, 2 for wrong usage, 3 if an open finding reached --fail-on, and 130 if interrupted."
	forAnyMachine(root)

	var failures []error
	folder := func(name string) string {
		name = filepath.Join(share, name)
		failures = append(failures, os.MkdirAll(name, 0o755))
		return name
	}
	man, bash, zsh, fish := folder("man/man1"), folder("bash-completion/completions"), folder("zsh/vendor-completions"), folder("fish/vendor_completions.d")
	return errors.Join(errors.Join(failures...),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Harrow " + version, Manual: "Harrow Manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(bash, "harrow"), true),
		root.GenZshCompletionFile(filepath.Join(zsh, "_harrow")),
		root.GenFishCompletionFile(filepath.Join(fish, "harrow.fish"), true))
}

// forAnyMachine takes this machine's number of cores out of the pages.
func forAnyMachine(command *cobra.Command) {
	if jobs := command.Flags().Lookup("jobs"); jobs != nil {
		jobs.DefValue = "all"
	}
	for _, child := range command.Commands() {
		forAnyMachine(child)
	}
}
