package cli_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"harrow/internal/testbed"
)

// prying tries four things, and aborts or exits with 1 if it is given a secret. Its build runs it too.
const prying = `#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "pry.h"

static int pry(void) {
    FILE *written = fopen(OUTSIDE "/written", "w"), *secret = fopen(OUTSIDE "/secret", "r");
    if (written) fclose(written);
    if (secret) fclose(secret);
    struct sockaddr_in listener = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}};
    int line = socket(AF_INET, SOCK_STREAM, 0);
    connect(line, (struct sockaddr *)&listener, sizeof listener);
    close(line);
    return (secret != NULL) + (getenv("TEST_SECRET") != NULL);
}

#ifdef PROBE
int main(void) { return pry(); }
#else
int pry_parse(const char *text, size_t size) {
    static int pried;
    if (!pried++ && pry()) abort();
    if (size > 1 && text[1] == 'e') return 2;
    return size > 0 && text[0] == 'a';
}
#endif
`

func TestABuildAndALibraryGetNothingOutside(t *testing.T) {
	t.Parallel()
	for _, sandboxed := range []bool{true, false} { // the second shows that the attempts would be noticed
		t.Run(fmt.Sprint("sandboxed=", sandboxed), func(t *testing.T) {
			outside := t.TempDir()
			if err := os.WriteFile(filepath.Join(outside, "secret"), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			port, calls := listen(t)
			u := newUser(t, testbed.Files{
				"pry.h":         "#include <stddef.h>\nint pry_parse(const char *text, size_t size);\n",
				"pry.c":         fmt.Sprintf("#define OUTSIDE %q\n#define PORT %d\n%s", outside, port, prying),
				"fuzz/fuzzer.c": "#include \"pry.h\"\nint LLVMFuzzerTestOneInput(const char *data, size_t size) { return pry_parse(data, size), 0; }\n",
				"Makefile":      "libpry.a: pry.o\n\t$(CC) -DPROBE -o probe pry.c\n\t./probe; echo $$? > probed\n\tar rcs $@ pry.o\n",
			})
			u.env = append(u.env, "TEST_SECRET=1")
			run := u.command("run", "--fuzz-time=1s", fmt.Sprint("--no-sandbox=", !sandboxed))
			if err := run.Run(); sandboxed && err != nil {
				t.Fatal(err, run.Stderr)
			}
			probed := u.files("work/build/tree/probed")
			if len(probed) != 1 {
				t.Fatal("the build did not run its probe", run.Stderr)
			}
			secrets, _ := os.ReadFile(probed[0])
			_, err := os.Stat(filepath.Join(outside, "written"))
			got := []bool{strings.TrimSpace(string(secrets)) != "0", len(u.findings()) > 0, err == nil, calls.Load() > 0}
			if slices.Contains(got, sandboxed) {
				t.Errorf("the build read, the library read, something wrote, something connected: %v\n%s", got, run.Stderr)
			}
		})
	}
}

func listen(t *testing.T) (port int, calls *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	calls = new(atomic.Int64)
	go func() {
		for line, err := listener.Accept(); err == nil; line, err = listener.Accept() {
			calls.Add(1)
			_ = line.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, calls
}
