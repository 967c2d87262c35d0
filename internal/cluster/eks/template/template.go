// Package template writes the CloudFormation template of a cluster.
package template

import (
	"embed"
	"encoding/json"
	"strings"
	"text/template"
	"time"
)

//go:embed *.tmpl
var files embed.FS

// VPCRange holds the addresses of a VPC that the stack makes.
const VPCRange = "10.0.0.0/16"

// Stack is what differs between clusters. Their name is that of the stack.
type Stack struct {
	// Version is a minor version, such as 1.36.
	Version string
	// DefaultNetworking gives the cluster the VPC CNI.
	DefaultNetworking bool
	ServiceRange      string
	// Subnets are those of an existing VPC. Without them the stack makes a VPC in the two Zones, given by id.
	Subnets, Zones []string

	InstanceType string
	// Architecture is x86_64 or arm64.
	Architecture string
	Nodes        int
	Spot         bool
	NodePolicies []string
	MaxPods      int

	// DriverNamespace is where the EBS driver runs, and VolumeTag is the key of the tag that its volumes must have.
	DriverNamespace, VolumeTag string

	// Expiry is when the stack deletes itself.
	Expiry time.Time
}

// ExpiresAt is Expiry as EventBridge Scheduler wants it.
func (s Stack) ExpiresAt() string { return s.Expiry.UTC().Format("2006-01-02T15:04:05.000Z") }

// Render returns the template as YAML.
func (s Stack) Render() (string, error) {
	parsed, err := template.New("stack.yaml.tmpl").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).ParseFS(files, "*.tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, s)
	return text.String(), err
}
