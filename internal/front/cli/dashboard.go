package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"harrow/internal/front/dashboard"
	"harrow/internal/state/workspace"
)

// port is a flag that takes only the numbers that a port can have.
type port uint16

func (p *port) Type() string   { return "number" }
func (p *port) String() string { return fmt.Sprint(uint16(*p)) }

func (p *port) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return errors.New("a port is a number from 0 to 65535")
	}
	*p = port(n)
	return nil
}

// listenFlags say where the dashboard is served.
type listenFlags struct {
	host string
	port port
}

func (f *listenFlags) addTo(command *cobra.Command) {
	f.port = dashboard.DefaultPort
	command.Flags().Var(&f.port, "port", "the dashboard's port; the next free one if it is busy, any for 0")
	command.Flags().StringVar(&f.host, "listen", dashboard.DefaultHost, "the dashboard's `address`; other machines and users need the token in the printed link")
}

type dashboardFlags struct {
	listen listenFlags
	off    bool
}

func (f *dashboardFlags) addTo(command *cobra.Command) {
	f.listen.addTo(command)
	command.Flags().BoolVar(&f.off, "no-dashboard", false, "do not serve the dashboard")
}

func (a *app) dashboardCommand() *cobra.Command {
	var f listenFlags
	command := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the pages of all stored projects, without running a campaign",
		Args:  exactly(),
		RunE: func(command *cobra.Command, _ []string) error {
			home, err := workspace.DefaultHome()
			if err != nil {
				return err
			}
			server, err := a.serve(home, f)
			if err != nil {
				return err
			}
			if a.json {
				a.writeError = printJSON(a, struct {
					URL   string `json:"url"`
					Token string `json:"token"`
					Link  string `json:"link"` // the URL with the token
				}{server.URL(), server.Token, server.WithToken(server.URL())})
			} else {
				a.say("Dashboard: %s (Ctrl-C stops it)", server.WithToken(server.URL()))
			}
			<-command.Context().Done()
			return server.Close()
		},
	}
	f.addTo(command)
	return command
}

func (a *app) serve(home workspace.Home, f listenFlags) (*dashboard.Server, error) {
	server, err := dashboard.Start(home, f.host, int(f.port))
	if err != nil {
		return nil, err
	}
	if f.port != 0 && server.Port != int(f.port) {
		a.warn("note: port %d is busy, so the dashboard uses %d", f.port, server.Port)
	}
	if server.Exposed {
		a.warn("warning: the dashboard on %s is not encrypted; whoever has its link, or can read the network, can read the findings and the source", f.host)
	}
	return server, nil
}

// startDashboard serves the pages beside a campaign, which it never stops.
func (a *app) startDashboard(home workspace.Home, ws *workspace.Workspace, f dashboardFlags) (stop func()) {
	if f.off {
		return func() {}
	}
	server, err := a.serve(home, f.listen)
	if err != nil {
		a.warn("warning: %v; the campaign goes on without it", err)
		return func() {}
	}
	a.warn("Dashboard: %s", server.WithToken(server.ProjectURL(ws.ID)))
	return func() {
		if err := server.Close(); err != nil {
			a.warn("warning: the dashboard failed: %v", err)
		}
	}
}
