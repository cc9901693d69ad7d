package mcpserver_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

func TestASourceIsServedAlone(t *testing.T) {
	secret := staged.New(t, os.DirFS("testdata/ledger"))
	home, read := workspace.Home(filepath.Dir(secret.Dir)), args{"file": "ledger.h"}
	serve(t, home, "").ok("read_source", args{"project": secret.Name, "file": "ledger.h"}, "planted bugs")
	serve(t, home, secret.Origin.Location).ok("read_source", args{"project": secret.ID, "file": "ledger.h"}, "planted bugs")

	crate, err := filepath.Abs("../../flow/agent/testdata/crate")
	staged.Must(t, err)
	c := serve(t, home, crate)
	for _, pattern := range []string{"start_campaign", "only crate is served"} {
		for _, name := range []string{secret.Name, secret.ID, secret.Origin.Location} {
			c.refused("read_source", args{"project": name, "file": "ledger.h"}, pattern)
			c.refused("run_shell", args{"project": name, "command": "true"}, pattern)
		}
		if text := c.call("read_source", read, true, ""); strings.Contains(text, secret.ID) {
			t.Errorf("another project is named: %s", text)
		}
		c.ok("start_campaign", nil, "crate: campaign 1")
	}
	c.ok("read_source", args{"project": "crate", "file": "crate.h"}, "crate_parse")

	t.Chdir(t.TempDir())
	staged.Must(t, os.Mkdir(secret.Name, 0o700))
	serve(t, home, secret.Name).refused("read_source", read, "no such project")
}
