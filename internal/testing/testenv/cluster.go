package testenv

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// Options vary a control plane. The zero value suits most tests.
type Options struct {
	// PlainLists turns the WatchList gate off. Otherwise the release's default holds, which streams in 1.34.
	PlainLists bool
	// NoControllers leaves the controller manager out, until StartControllers.
	NoControllers bool
	// Disable turns more controllers off, and Enable turns on one of those that are off by default here.
	Disable, Enable []string
	// RealNode keeps the admission plugins that only make sense with a kubelet.
	RealNode bool
	// APIServerFlags come last, so they override.
	APIServerFlags []string
}

// ServiceIP is the address of the Service "kubernetes". Only the pods of a real node can reach it.
const ServiceIP = "192.0.2.1"

// No kubelet runs, so these would declare every node dead and clear away its pods.
var controllersOff = []string{"node-lifecycle-controller", "taint-eviction-controller", "pod-garbage-collector-controller"}

// Cluster is a control plane without nodes or a scheduler. Its clients and kubeconfig are an administrator's.
type Cluster struct {
	Kubeconfig string
	Config     *rest.Config
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface
	// Etcd reaches the store behind the API server, to compact it for example.
	Etcd *clientv3.Client

	options Options
	dir     string
	cert    Cert
	mapper  *restmapper.DeferredDiscoveryRESTMapper
	loading sync.Mutex

	etcd, apiServer, controllers *Process
}

// Start starts a control plane, and stops it when the test ends.
func Start(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	c := &Cluster{options: options}
	tb.Cleanup(c.stop)
	c.start(tb)
	return c
}

func (c *Cluster) start(tb testing.TB) {
	tb.Helper()
	var err error
	c.dir, err = os.MkdirTemp("", "testenv-") //nolint:usetesting // A shared control plane outlives the test that starts it.
	must(tb, err)
	c.cert = newCert(tb, c.dir)
	c.connect(tb)
	c.startEtcd(tb)
	c.StartAPIServer(tb)
	if !c.options.NoControllers {
		c.StartControllers(tb)
	}
}

func (c *Cluster) stop() {
	if c.Etcd != nil {
		_ = c.Etcd.Close()
	}
	for _, p := range []*Process{c.controllers, c.apiServer, c.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) connect(tb testing.TB) {
	tb.Helper()
	c.Config = &rest.Config{
		Host:            "https://" + FreeAddr(tb),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.cert.CA},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	must(tb, os.WriteFile(c.path("tokens.csv"), []byte(c.Config.BearerToken+",admin,admin,system:masters\n"), 0o600))
	c.Kubeconfig = c.path("kubeconfig")
	writeKubeconfig(tb, c.Kubeconfig, c.Config)
	c.Client = kubernetes.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Client.Discovery()))
}

// StartAPIServer starts the API server again after KillAPIServer, on the same port and data, and waits until it is ready.
// Any further flags hold for this start only.
func (c *Cluster) StartAPIServer(tb testing.TB, further ...string) {
	tb.Helper()
	_, port, err := net.SplitHostPort(strings.TrimPrefix(c.Config.Host, "https://"))
	must(tb, err)
	flags := []string{
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--secure-port=" + port,
		"--etcd-servers=" + c.Etcd.Endpoints()[0],
		"--tls-cert-file=" + c.cert.CertFile,
		"--tls-private-key-file=" + c.cert.KeyFile,
		"--token-auth-file=" + c.path("tokens.csv"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + c.Config.Host,
		"--service-account-key-file=" + c.cert.KeyFile,
		"--service-account-signing-key-file=" + c.cert.KeyFile,
		"--service-cluster-ip-range=192.0.2.0/24",
		"--allow-privileged",
		// Services resolve to their endpoints, so that a dead one fails at once and no cluster IP is dialled.
		"--enable-aggregator-routing",
	}
	if !c.options.RealNode {
		// The first makes a pod wait for its account; the second taints each new node as not ready.
		flags = append(flags, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	}
	if c.options.PlainLists {
		flags = append(flags, "--feature-gates=WatchList=false")
	}
	c.apiServer = startServer(tb, "kube-apiserver", slices.Concat(flags, c.options.APIServerFlags, further))
	must(tb, c.apiServer.await(func() error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(tb.Context()).Error(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().Namespaces().Get(tb.Context(), metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	}))
}

// KillAPIServer ends the API server with SIGKILL. Put and Remove still work, for kinds that were used before.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

// StartControllers starts the controller manager, and waits until it has made the default account.
func (c *Cluster) StartControllers(tb testing.TB) {
	tb.Helper()
	controllers := []string{"*"}
	for _, name := range slices.Concat(controllersOff, c.options.Disable) {
		if !slices.Contains(c.options.Enable, name) {
			controllers = append(controllers, "-"+name)
		}
	}
	c.controllers = startServer(tb, "kube-controller-manager", []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=" + strings.Join(controllers, ","),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
		// A quota's controller compares what it counts with its cached copy, so on a busy machine the status can keep a pod that has gone.
		// That refuses a replacement until the next full count, which by default comes every five minutes.
		"--resource-quota-sync-period=5s",
		"--flex-volume-plugin-dir=" + c.path("flex"),
	})
	must(tb, c.controllers.await(func() error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(tb.Context(), "default", metav1.GetOptions{})
		return err
	}))
}

func startServer(tb testing.TB, name string, flags []string) *Process {
	tb.Helper()
	p, err := startProcess(exec.Command(Tool(tb, name), flags...))
	must(tb, err)
	return p
}

// Command prepares a program to run against the cluster, with KUBECONFIG set and the right kubectl on PATH.
func (c *Cluster) Command(tb testing.TB, program string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+c.Kubeconfig,
		"KUBECACHEDIR="+c.path("kubectl-cache"),
		fmt.Sprintf("PATH=%s%c%s", filepath.Dir(Tool(tb, "kubectl")), os.PathListSeparator, os.Getenv("PATH")),
	)
	return cmd
}

// KubectlCommand prepares kubectl, for Run if it may fail and StartProcess if it may not end.
func (c *Cluster) KubectlCommand(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	return c.Command(tb, Tool(tb, "kubectl"), args...)
}

// Kubectl runs kubectl, which must succeed, and returns its standard output.
func (c *Cluster) Kubectl(tb testing.TB, args ...string) string {
	tb.Helper()
	return MustRun(tb, c.KubectlCommand(tb, args...))
}
