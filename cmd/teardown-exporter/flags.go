package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// shortValue is the value of a flag that kubectl's users also write as -o=json, which kingpin reads as "=json".
type shortValue struct {
	value string
	// choices are all that it may be. With none, it may be anything.
	choices []string
}

func (v *shortValue) String() string { return v.value }

func (v *shortValue) Set(text string) error {
	v.value = strings.TrimPrefix(text, "=")
	if len(v.choices) > 0 && !slices.Contains(v.choices, v.value) {
		return fmt.Errorf("%q is not one of %s", v.value, strings.Join(v.choices, ", "))
	}
	return nil
}

func addShortFlag(flag *kingpin.FlagClause, short rune, choices ...string) *string {
	v := &shortValue{choices: choices}
	flag.Short(short).HintOptions(choices...).SetValue(v)
	return &v.value
}

func addOutputFlag(cmd *kingpin.CmdClause, formats ...string) *string {
	return addShortFlag(cmd.Flag("output", "Format: "+strings.Join(formats, ", ")+".").Default(formats[0]), 'o', formats...)
}
