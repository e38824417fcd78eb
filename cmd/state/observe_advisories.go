package main

type observeAdvisoriesCmd struct {
	From string `placeholder:"PATH|URL" help:"A zip or a folder of OSV records, or the URL of a zip, in place of OSV's own exports."`
}

func (observeAdvisoriesCmd) Help() string {
	return `It downloads those of the distributions that the facts show, and sends nothing. Examples:

  state observe advisories
  state observe advisories --from all.zip
  state query vulnerable`
}

func (o observeAdvisoriesCmd) Run(e *env, c *observeCmd) error {
	e.stopOnSignal()
	result, err := e.service.ObserveAdvisories(e.ctx, o.From, c.options(e))
	return c.finish(e, result, err)
}
