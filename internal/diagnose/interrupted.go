package diagnose

import "github.com/bringup-dev/bringup/internal/repo"

// ExcuseInterrupted takes the blame off the repository for what a restart of the API server may have caused.
// Helm's wait can hang until its timeout, and a release or a Job can use up its attempts.
func ExcuseInterrupted(causes []Cause) {
	for i, cause := range causes {
		if !cause.Outside && (!cause.Final || cause.Rule == repo.ReleaseFailed || cause.Rule == JobFailed) {
			causes[i].excuse("The test cluster's API server went away during the run, which may be the cause. Run again.")
		}
	}
}
