//go:build node

//nolint:thelper // A failure should point at the step that failed.
package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/testing/guest"
)

// The kubelet collects images when it starts, before it can measure the disk, and then every 5 minutes.
// So the disk is filled first, and the other steps pass the time.
const imageGCPeriod = 5 * time.Minute

// usesImages keeps the kubelet from deleting the two images, which the guest could not pull again.
const usesImages = `{spec: {restartPolicy: Never, containers: [{}, {name: exporter, image: "` + guest.Exporter + `", args: [--version]}]}}`

// fillImageDisk passes the 85% at which the kubelet deletes images, and stays below the guest's threshold for evictions.
func (n *node) fillImageDisk(t *testing.T) {
	n.create(t, "uses-images", usesImages)
	n.Run(t, `set -- $(stat -f -c '%S %b %a' /); fallocate -l $(($1 * ($3 - $2 * 13 / 100))) /filler`)
	n.awaitPod(t, n.pods["uses-images"], inPhase(corev1.PodRunning))
}

// checkImageDisk has an exporter of its own, since the chart's watches too few kinds.
func (n *node) checkImageDisk(t *testing.T) {
	n.awaitEvent(t, imageGCPeriod, guest.Name, "FreeDiskSpaceFailed")
	exporter := n.Serve(t)
	m := n.newMonitoring(t, strings.TrimPrefix(exporter.URL, "http://"))
	m.start(t)
	a := n.await(t, apiAlone, imageGC, "image_disk_full", "FreeDiskSpaceFailed")
	t.Log(a.facts())

	// The alert needs a second failure.
	var alerts []string
	guest.EventuallyAfter(t, imageGCPeriod, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, w := range m.warnings {
			if w.Labels["alertname"] == "TeardownPrunerFailing" && w.Labels["pruner"] == "kubelet-image-gc" {
				alerts = append(alerts, w.Labels["severity"]+" "+w.Labels["node"])
			}
		}
		if len(alerts) == 0 {
			return fmt.Errorf("the pruner's alert is not among %v", m.warnings)
		}
		return nil
	})
	if !slices.Equal(alerts, []string{"warning " + guest.Name}) {
		t.Errorf("the pruner's alerts are %q", alerts)
	}
	n.Run(t, "rm /filler")
}
