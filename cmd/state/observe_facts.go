package main

import "github.com/state/state/observers/facts"

type observeFactsCmd struct {
	Host      []string `placeholder:"[USER@]HOST" help:"A host to reach over ssh, which needs no manifest. May be repeated."`
	Inventory string   `placeholder:"FILE" help:"An Ansible inventory whose hosts to reach."`
	SSHConfig string   `name:"ssh-config" placeholder:"FILE" help:"A config file for ssh to reach those with, in place of the user's."`
	Machine   []string `placeholder:"NAME" help:"Only these machines: a name, a glob, role:NAME, or one of those after & or !. May be repeated."`
	Kind      []string `placeholder:"KIND" help:"Only this kind: facts, packages, users, authorized_keys, listeners, services, certificates or filesystems. May be repeated."`
	Sudo      bool     `help:"Gather them as root, through sudo -n."`
}

func (observeFactsCmd) Help() string {
	return `It only reads. Without --host or --inventory it takes the manifest's machines, or else this one. Examples:

  state observe facts --host web1 --host deploy@db1 --sudo
  state query package -p name=openssl -p below=3.5.1-1`
}

func (o observeFactsCmd) Run(e *env, c *observeCmd) error {
	e.stopOnSignal()
	choice := facts.Choice{
		Hosts:     o.Host,
		SSHConfig: o.SSHConfig,
		Inventory: o.Inventory,
		Machines:  o.Machine,
		Kinds:     o.Kind,
		Sudo:      o.Sudo,
	}
	result, err := e.service.ObserveFacts(e.ctx, choice, c.options(e))
	return c.finish(e, result, err)
}
