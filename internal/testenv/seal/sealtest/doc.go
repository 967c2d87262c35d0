// Package sealtest makes network namespaces, and listeners in them that stand for the world outside a cluster.
package sealtest
