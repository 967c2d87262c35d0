package config

import (
	"maps"
	"slices"
)

// MapValues returns the stand-ins with each value of a variable, ConfigMap, Secret or output passed through a function.
func (s StandIns) MapValues(change func(string) string) StandIns {
	each := func(values map[string]string) map[string]string {
		values = maps.Clone(values)
		for key, value := range values {
			values[key] = change(value)
		}
		return values
	}
	s.Variables = each(s.Variables)
	s.ConfigMaps, s.Secrets, s.Terraform = slices.Clone(s.ConfigMaps), slices.Clone(s.Secrets), slices.Clone(s.Terraform)
	for _, list := range [][]Data{s.ConfigMaps, s.Secrets} {
		for i := range list {
			list[i].Data = each(list[i].Data)
		}
	}
	for i := range s.Terraform {
		s.Terraform[i].Outputs = each(s.Terraform[i].Outputs)
	}
	return s
}
