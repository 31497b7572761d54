package main

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// compareSchemas lists how now refuses or reads differently what old accepted.
// It refuses what OLM v1 does, except that any loosening passes.
func compareSchemas(path string, old, now *schema) []string {
	switch {
	case old == nil:
		return nil
	case now == nil:
		return []string{path + ": removed"}
	}
	breaks := prefixed(path+": ", compareKeywords(old, now))
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		breaks = append(breaks, compareSchemas(path+"."+name, property(old, name), property(now, name))...)
	}
	return slices.Concat(breaks,
		compareSchemas(path+"[*]", items(old), items(now)),
		compareSchemas(path+".*", values(old), values(now)))
}

func compareKeywords(old, now *schema) []string {
	refusesNothingNew := func(rule string) bool { return heldBefore(rule, old) || boundsAQuantity(rule, old) }
	breaks := slices.Concat(
		prefixed("newly requires ", missing(now.Required, old.Required)),
		prefixed("has the new validation ", slices.DeleteFunc(missing(rules(now), rules(old)), refusesNothingNew)))
	if len(now.Enum) > 0 {
		breaks = append(breaks, prefixed("no longer allows ", missing(enum(old), enum(now)))...)
	}
	for _, check := range []struct {
		broken bool
		says   string
	}{
		{old.Type != now.Type, "the type changed"},
		{!reflect.DeepEqual(old.Default, now.Default), "the default changed"},
		{len(old.Enum) == 0 && len(now.Enum) > 0, "has a new enum"},
		{old.Nullable && !now.Nullable, "is no longer nullable"},
		{now.Pattern != "" && now.Pattern != old.Pattern, "has a new pattern"},
		{now.Format != "" && now.Format != old.Format, "has a new format"},
		{raised(old.Minimum, now.Minimum) || now.ExclusiveMinimum && !old.ExclusiveMinimum, "minimum is tighter"},
		{lowered(old.Maximum, now.Maximum) || now.ExclusiveMaximum && !old.ExclusiveMaximum, "maximum is tighter"},
		{raised(old.MinLength, now.MinLength), "minLength is tighter"},
		{lowered(longestString(old), now.MaxLength), "maxLength is tighter"},
		{raised(old.MinItems, now.MinItems), "minItems is tighter"},
		{lowered(old.MaxItems, now.MaxItems), "maxItems is tighter"},
		{raised(old.MinProperties, now.MinProperties), "minProperties is tighter"},
		{lowered(old.MaxProperties, now.MaxProperties), "maxProperties is tighter"},
		{keepsUnknown(old) && !keepsUnknown(now), "no longer keeps unknown fields"},
		{!reflect.DeepEqual(unclassified(*old), unclassified(*now)), "changed in a way that is not known to be safe"},
	} {
		if check.broken {
			breaks = append(breaks, check.says)
		}
	}
	return breaks
}

// heldBefore reports whether a rule starts with an alternative that the old schema
// made true: its pattern, the values of its enum, or that a field with a default is always there.
func heldBefore(rule string, old *schema) bool {
	first, _, _ := strings.Cut(rule, " || ")
	if old.Pattern != "" && rule == "self.matches('"+old.Pattern+"')" {
		return true
	}
	if strings.Contains(rule, "?") { // binds more loosely than "||"
		return false
	}
	if len(old.Enum) > 0 && first == "self in ["+strings.ReplaceAll(strings.Join(enum(old), ", "), `"`, "'")+"]" {
		return true
	}
	for name, field := range old.Properties {
		if field.Default != nil && !field.Nullable && first == "has(self."+name+") == has(oldSelf."+name+")" {
			return true
		}
	}
	return false
}

// boundsAQuantity allows the one rule that was tightened on purpose: the API server took
// minutes to check what it now refuses. A stored value that fails the rule stays
// readable and may stay as it is, and OLM runs no rules on stored objects.
func boundsAQuantity(rule string, old *schema) bool {
	const before = "type(self) == int || isQuantity(self)"
	const after = "type(self) == int || (size(self) <= 64 && !self.matches('[eE][-+]?[0-9]{3}') && isQuantity(self))"
	return rule == after && slices.Contains(rules(old), before)
}

// unclassified blanks the prose, and every keyword that has a rule above.
func unclassified(s schema) schema {
	s.Description, s.Title, s.Example, s.ExternalDocs = "", "", nil, nil
	s.Properties, s.Items, s.AdditionalProperties, s.XPreserveUnknownFields = nil, nil, nil, nil
	s.Type, s.Default, s.Required, s.Enum, s.XValidations = "", nil, nil, nil, nil
	s.Nullable, s.Pattern, s.Format = false, "", ""
	s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum = nil, nil, false, false
	s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinProperties, s.MaxProperties = nil, nil, nil, nil, nil, nil
	return s
}

func raised[T cmp.Ordered](old, now *T) bool  { return now != nil && (old == nil || *now > *old) }
func lowered[T cmp.Ordered](old, now *T) bool { return now != nil && (old == nil || *now < *old) }

func keepsUnknown(s *schema) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

func enum(s *schema) []string {
	var all []string
	for _, value := range s.Enum {
		all = append(all, string(value.Raw))
	}
	return all
}

// rules leaves out the messages, which may be reworded.
func rules(s *schema) []string {
	var all []string
	for _, validation := range s.XValidations {
		rule := validation.Rule
		if validation.OptionalOldSelf != nil && *validation.OptionalOldSelf {
			rule += " (with optionalOldSelf)"
		}
		all = append(all, rule)
	}
	return all
}

func property(s *schema, name string) *schema {
	if child, ok := s.Properties[name]; ok {
		return &child
	}
	return nil
}

func items(s *schema) *schema {
	if s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

func values(s *schema) *schema {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}
