package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"

	"github.com/teardown-exporter/teardown-exporter/internal/mounts"
)

func addMounts(app *kingpin.Application, g *globals) command {
	cmd := app.Command("mounts", "On a node, list the processes that hold a pod's volumes. Exits 2 if any does.")
	uid := cmd.Arg("POD_UID", "The pod's metadata.uid.").Required().String()
	proc := cmd.Flag("proc", "Where the node's proc file system is mounted.").Default("/proc").PlaceHolder("/proc").String()
	return command{cmd, func(context.Context) error { return findHolders(g, *proc, *uid) }}
}

func findHolders(g *globals, proc, uid string) error {
	result, err := mounts.Find(proc, uid)
	if err != nil {
		return err
	}
	switch err := result.Write(g.stdout); {
	case err != nil:
		return err
	case len(result.Holders) > 0:
		return errFound
	case result.Blind():
		return errors.New("most processes could not be looked into; run it as root")
	}
	return nil
}
