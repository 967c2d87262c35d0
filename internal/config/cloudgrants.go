package config

// CloudGrants say what a run may use in a cloud. They come from flags or the environment, never from the file under test.
type CloudGrants struct {
	// AWSAccount is the id of the one account in which the eks provider may act.
	AWSAccount string
	// EKS lists, each as KEY=VALUE, the eks settings that may reach beyond a small cluster in a VPC of its own.
	EKS []string
	// TofuState is where a sweep finds the state of a module: s3://BUCKET/PREFIX, or local for this machine.
	TofuState string
}
