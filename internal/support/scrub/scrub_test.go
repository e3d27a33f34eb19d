package scrub

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/testing/credentials"
)

func TestCredentialsAreRemoved(t *testing.T) {
	for _, form := range credentials.Forms() {
		for _, text := range []string{form.Text, "starting\n" + form.Text + "\nstopping"} {
			got := Text(text)
			if strings.Contains(got, form.Secret) || !strings.Contains(got, Removed) || strings.HasSuffix(text, "stopping") != strings.HasSuffix(got, "\nstopping") {
				t.Errorf("Text(%q) = %q", text, got)
			}
			if again := Text(got); again != got {
				t.Errorf("a second run changes %q to %q", got, again)
			}
		}
	}
}

func TestTheTextAroundACredentialStays(t *testing.T) {
	for text, want := range map[string]string{
		`{"user":"app","password":"x","port":1}`:        `{"user":"app","password":"[removed]","port":1}`,
		`"{\"token\":\"x\",\"port\":1}"`:                `"{\"token\":\"[removed]\",\"port\":1}"`,
		`dial postgres://app:x@db:5432/shop: timed out`: `dial postgres://[removed]@db:5432/shop: timed out`,
		`app --password x --verbose`:                    `app --password [removed] --verbose`,
		`sqlplus scott/x@db:1521/shop`:                  `sqlplus scott/[removed]@db:1521/shop`,
		`kubectl exec db -- app -p x --key=y -v`:        `kubectl exec db -- app -p [removed] --key=[removed] -v`,
		`iscsiadm -n node.session.auth.password -v x`:   `iscsiadm -n node.session.auth.password -v [removed]`,
		`the password is hunter2 now`:                   `the password is [removed] now`,
		`/in?next=%2Fa%3Ftoken%3Dx%2By%26page%3D2`:      `/in?next=%2Fa%3Ftoken%3D[removed]%26page%3D2`,
		`wrong password: swordfish for admin`:           `wrong password: [removed] for admin`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryMessagesStay(t *testing.T) {
	for _, text := range []string{
		`unlinkat /var/lib/kubelet/pods/0f3a9c1e-7b2d-4e5f-8a6b-1c2d3e4f5a6b/volumes/kubernetes.io~secret/db-password: device or resource busy`,
		`MountVolume.SetUp failed for volume "token" : secret "db-password" not found`,
		`failed to fetch token: serviceaccounts "app" not found`,
		`error getting secret: Unauthorized`,
		`invalid bearer token, service account token has expired`,
		`Some resources are remaining: secrets. has 3 resource instances`,
		`external-secrets.io/v1beta1: stale GroupVersion discovery: external-secrets.io/v1beta1`,
		`failed calling webhook "v.example.com": Post "https://hook.system.svc:443/validate?timeout=10s": no endpoints available`,
		`failed to "KillPodSandbox" for "0f3a9c1e-7b2d-4e5f-8a6b-1c2d3e4f5a6b" with KillPodSandboxError: "rpc error: code = Unknown"`,
		`containerd://4f1c9a7e0b3d5f2a8c6e4b1d9f7a3c5e0b2d4f6a8c1e3b5d7f9a0c2e4b6d8f1a`,
		`docker-pullable://registry.example.com:5000/app@sha256:4f1c9a7e0b3d5f2a8c6e4b1d9f7a3c5e0b2d4f6a8c1e3b5d7f9a0c2e4b6d8f1a`,
		`/subscriptions/0f3a9c1e-7b2d/resourceGroups/MC_shop_aks1_westus2/providers/Microsoft.Compute/virtualMachineScaleSets/aks-pool1-123-vmss`,
		`NamespaceDeletionGroupVersionParsingFailure ToBeDeletedByClusterAutoscaler`,
		`secretName=db TOKEN_FILE=/run/token key=node.kubernetes.io/unreachable --password-stdin x --token --help`,
		`User "system:serviceaccount:vault:token-refresher" cannot get resource "secrets"`,
		`Get "https://10.0.0.1:10250/logs": contact admin@example.com`,
		`InvalidCredentials=True: cannot log in`, `MissingSecret: the secret db was not found`, `cannot find secret: shop/db`,
		`failed to get credentials: NoCredentialProviders: no valid providers in chain`, `cannot get token: 403 Forbidden`,
		`failed calling webhook "check.password": failed to call webhook`, `--token is required`, `the password is incorrect`,
		`kubectl patch pvc/data -n shop --type=merge -p '{"metadata":{"finalizers":null}}'`, `kubectl logs -p web-0`, `oc logs web-0 -p | less`,
		`mkdir -p data`, `ssh -p 2222 node`, `docker run -p 8080:80 app`, `iscsiadm -m node -p 10.0.0.1:3260 --logout`, `blkid -p -s TYPE /dev/sdb`,
		`running [/usr/sbin/iptables -t nat -D CNI-1 -p tcp -j DNAT]`, `tool -p /var/run/tool.pid`, `the flag -p is required`,
		`etcdctl --key=/etc/tls.key --cert=/etc/tls.crt`, `app --key tls.key`, `app --client-key=./certs/client`, `app --key=$KEY`,
		`taint --key=node.kubernetes.io/unreachable`, `--key-file=x --topology-key=zone`,
		`pull library/nginx@sha256:4f1c9a7e failed`, `quay.io/team/app@sha256:4f1c9a7e`, `revision feature/x@sha1:4f1c9a7e`,
		`actions/checkout@v4 and team/repo@main`, `k8s.io/client-go@v0.34.0/rest/request.go`, `system.slice/getty@tty1.service`,
		`projects/p/serviceAccounts/app@p.iam.gserviceaccount.com`, `arn:aws:iam::123456789012:user/alice@example.com`,
		`cannot get token: i/o timeout`, `unlinkat /pods/x/db-password: read-only file system`, `stat /pods/x/token: input/output error`,
		`Access denied for user 'root'@'10.0.0.1' (using password: YES)`,
		`rbd: replicapool/csi-vol-1@csi-snap-2 is protected`,
	} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestAKeyAcrossLinesIsRemoved(t *testing.T) {
	got := Lines([]string{"before", "-----BEGIN PRIVATE" + " KEY-----", "short", "-----END PRIVATE" + " KEY-----", "after"})
	if want := []string{"before", Removed, "after"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMostRandomKeysAreRemovedWithoutAName(t *testing.T) {
	random, key, kept := rand.NewChaCha8([32]byte{}), make([]byte, 30), 0
	for range 1000 {
		_, _ = random.Read(key)
		if Text(base64.StdEncoding.EncodeToString(key)) != Removed {
			kept++
		}
	}
	if kept > 30 {
		t.Errorf("%d of 1000 keys of 40 characters were kept, want at most 30", kept)
	}
}

func FuzzTextWithoutARemovalIsUnchanged(f *testing.F) {
	for _, form := range credentials.Forms() {
		f.Add(form.Text[:len(form.Text)/2])
	}
	f.Add(`password="`)
	f.Add(`token: \"`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); got != text && !strings.Contains(got, Removed) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	})
}

// BenchmarkMessage takes what each pod of a bad day has in an event.
func BenchmarkMessage(b *testing.B) {
	for b.Loop() {
		Text(`error killing pod: [failed to "KillContainer" for "auth" with KillContainerError: "rpc error: code = DeadlineExceeded desc = context deadline exceeded", ` +
			`failed to "KillPodSandbox" for "0f3a9c1e-7b2d-4e5f-8a6b-1c2d3e4f5a6b" with KillPodSandboxError: "rpc error: code = Unknown desc = failed to stop container"]`)
	}
}

// BenchmarkText takes log tails of the largest size, of which some repeat the start of a pattern.
func BenchmarkText(b *testing.B) {
	for _, line := range []string{"2026-01-01T00:00:00Z level=info msg=\"served\" path=/healthz\n", "token=", "curl ", "://a:", "x token: a ", "--token ", "x -p a ", "a/b@c "} {
		text := strings.Repeat(line, 64<<10/len(line))
		b.Run(line[:5], func(b *testing.B) {
			for b.Loop() {
				Text(text)
			}
		})
	}
}
