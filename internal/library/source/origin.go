// Package source takes snapshots of projects, from a git remote or a folder, and knows
// from names and contents what a snapshot holds: code, sample inputs and harnesses.
package source

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
)

// Origin is where a project comes from.
type Origin struct {
	Name     string `json:"name"`
	Location string `json:"location"` // equal for every spelling of one project, and free of credentials
	Remote   bool   `json:"remote,omitempty"`
	URL      string `json:"url,omitempty"` // what git is given, if that is not Location; may hold credentials
}

// WithoutSecrets drops the password or token from the address. The user of an ssh address stays.
func (o Origin) WithoutSecrets() Origin {
	if u, err := url.Parse(o.URL); err == nil && u.User != nil {
		if u.User = url.User(u.User.Username()); u.Scheme != "ssh" {
			u.User = nil
		}
		o.URL = u.String()
	}
	return o
}

const spellings = "name a folder, a git URL, or owner/repo on GitHub"

var (
	shorthand = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]*/[\w.-]*\w[\w.-]*$`)
	scpLike   = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*|\w[\w-]*\.[\w.-]+):(.+)$`)
	schemes   = []string{"https", "http", "ssh", "git", "file"}
)

// Parse reads owner/repo, a git URL or a folder. An existing folder wins. A folder need not
// exist, so that its project can still be named after it is gone.
func Parse(spelling string) (Origin, error) {
	if strings.TrimSpace(spelling) == "" {
		return Origin{}, hint.Wrap(errors.New("the source is empty"), spellings)
	}
	if info, err := os.Stat(spelling); err == nil && info.IsDir() {
		return Folder(spelling)
	}
	switch scp := scpLike.FindStringSubmatch(spelling); {
	case strings.Contains(spelling, "://"):
		return remote(spelling, spelling)
	case scp != nil:
		return remote("ssh://"+scp[1]+"/"+scp[2], spelling)
	case shorthand.MatchString(spelling):
		return remote("https://github.com/"+spelling, "https://github.com/"+spelling)
	}
	return Folder(spelling)
}

// Folder is Parse for a spelling known to mean a folder, as a deleted "libs/foo" may.
func Folder(spelling string) (Origin, error) {
	location, err := filepath.Abs(spelling)
	if err != nil {
		return Origin{}, err
	}
	if filepath.Base(location) == ".git" {
		location = filepath.Dir(location)
	}
	location = resolve(location, maxLinks)
	return Origin{Name: filepath.Base(location), Location: location}, nil
}

// maxLinks is how many links the kernel follows in one path.
const maxLinks = 40

// resolve is filepath.EvalSymlinks for a path whose end may be missing.
func resolve(name string, links int) string {
	parent := filepath.Dir(name)
	if parent == name || links == 0 {
		return name
	}
	parent = resolve(parent, links)
	name = filepath.Join(parent, filepath.Base(name))
	target, err := os.Readlink(name)
	if err != nil {
		return name
	}
	return resolve(absolute(parent, target), links-1)
}

func absolute(base, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(base, name)
}

func remote(address, given string) (Origin, error) {
	u, err := url.Parse(address)
	if err != nil {
		return Origin{}, hint.Wrap(fmt.Errorf("the source is not a valid URL: %w", errors.Unwrap(err)), spellings)
	}
	repo := strings.TrimRight(strings.TrimSuffix(path.Clean("/"+u.Path), ".git"), "/")
	if !slices.Contains(schemes, u.Scheme) || repo == "" || (u.Host == "") != (u.Scheme == "file") {
		return Origin{}, hint.Wrap(fmt.Errorf("%s does not name a git repository", u.Redacted()), spellings)
	}
	canonical := url.URL{Scheme: "https", Host: strings.ToLower(u.Host), Path: repo}
	switch u.Scheme {
	case "file":
		canonical.Scheme = "file"
	case "ssh":
		canonical.Host = strings.ToLower(u.Hostname())
	}
	if canonical.Host == "github.com" { // which ignores case
		canonical.Path = strings.ToLower(repo)
	}
	return Origin{Name: path.Base(repo), Location: canonical.String(), Remote: true, URL: given}, nil
}
