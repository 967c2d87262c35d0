package check

// MissingSource is a rule.
var MissingSource = define(Rule{
	ID:  "missing-source",
	Doc: "A unit names a source that nothing creates.",
	Run: (*checker).sources,
})

// sources finds the references to a source that nothing creates.
func (c *checker) sources() {
	for o, owner := range c.applied {
		if o.Spec().Suspended() {
			continue
		}
		if u := c.Unit(o.ID); u != nil {
			owner = u
		}
		for _, ref := range o.Spec().Sources() {
			c.missing(o, owner, ref.ID, "it reads from", ref.Field)
		}
	}
}
