package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"

	"bulkhead/airgap"
	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

// answering bounds one request to the API server.
const answering = 30 * time.Second

// cluster is one namespace of an API server. It has every request that the RBAC in images/kubernetes must allow.
type cluster struct {
	config    *rest.Config
	api       *rest.RESTClient
	namespace string
}

// kubeconfigs lists the files that kubectl would read. One names programs to run, so none may lie where a worker can write.
func kubeconfigs(o options, getenv func(string) string, writable []string) ([]string, error) {
	files := slices.DeleteFunc(filepath.SplitList(getenv("KUBECONFIG")), func(file string) bool { return file == "" })
	if o.kubeconfig != "" {
		files = []string{o.kubeconfig}
	} else if len(files) == 0 {
		files = []string{filepath.Join(getenv("HOME"), ".kube", "config")}
	}
	var found []string
	for _, file := range files {
		whole, err := filepath.Abs(file)
		real, lost := filepath.EvalSymlinks(whole)
		if err != nil || lost != nil {
			continue
		} else if sandbox.Within(whole, writable...) || sandbox.Within(real, writable...) {
			return nil, fmt.Errorf("cannot use the kubeconfig %q: it lies where workers can write\nIt holds a credential, and can name a program to run. Move it out of the workspace.", file)
		}
		found = append(found, whole)
	}
	if len(found) == 0 {
		return nil, unavailable(fmt.Sprintf("there is no kubeconfig at %q", files[0]), "Name one with the kube_config setting, or with KUBECONFIG.")
	}
	return found, nil
}

// connect reads the kubeconfig, and falls back on nothing: neither on localhost nor on a cluster that this program runs in.
func connect(o options, writable []string) (*cluster, error) {
	files, err := kubeconfigs(o, os.Getenv, writable)
	if err != nil {
		return nil, err
	}
	rules := &clientcmd.ClientConfigLoadingRules{Precedence: files}
	loaded, err := rules.Load()
	var config *rest.Config
	if err == nil {
		config, err = clientcmd.NewNonInteractiveClientConfig(*loaded, o.context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	}
	if err != nil {
		return nil, unavailable("cannot use the kubeconfig: "+err.Error(), "Check kube_config and kube_context.")
	}
	if login := config.ExecProvider; login != nil { // standard input is the supervisor's stream
		login.StdinUnavailable, login.StdinUnavailableMessage = true, "log in with kubectl first"
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(core.AddToScheme(scheme), networking.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion, config.NegotiatedSerializer = "/api", &core.SchemeGroupVersion, serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.QPS, config.Burst = "bulkhead/"+wire.Build(), 20, 40
	api, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, unavailable("cannot use the kubeconfig: "+err.Error(), "Check kube_config and kube_context.")
	}
	return &cluster{config, api, o.namespace}, nil
}

func (c *cluster) pods(verb string) *rest.Request {
	return c.api.Verb(verb).Namespace(c.namespace).Resource("pods").Timeout(answering)
}

func (c *cluster) create(ctx context.Context, pod *core.Pod) (*core.Pod, error) {
	var made core.Pod
	err := c.pods("POST").Body(pod).Do(ctx).Into(&made)
	return &made, err
}

func (c *cluster) get(ctx context.Context, name string) (*core.Pod, error) {
	var pod core.Pod
	err := c.pods("GET").Name(name).Do(ctx).Into(&pod)
	return &pod, err
}

// remove deletes that very pod, and no later one of its name.
func (c *cluster) remove(ctx context.Context, pod *core.Pod) error {
	err := c.pods("DELETE").Name(pod.Name).Body(meta.NewPreconditionDeleteOptions(string(pod.UID))).Do(ctx).Error()
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// sweep deletes the records of pods of ours that have ended, which the cluster keeps for long.
func (c *cluster) sweep(ctx context.Context) {
	var ended core.PodList
	const phases = "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown"
	request := c.pods("GET").Param("labelSelector", managerLabel+"="+manager).Param("fieldSelector", phases).Param("limit", "50")
	_ = request.Do(ctx).Into(&ended) // the next session tries again
	for i := range ended.Items {
		_ = c.remove(ctx, &ended.Items[i])
	}
}

func (c *cluster) policies(ctx context.Context) ([]networking.NetworkPolicy, error) {
	var list networking.NetworkPolicyList
	err := c.api.Get().AbsPath("/apis", networking.SchemeGroupVersion.String()).Namespace(c.namespace).Resource("networkpolicies").Timeout(answering).Do(ctx).Into(&list)
	return list.Items, err
}

// exec runs a command to its end. Attaching would copy its output into the pod's log.
func (c *cluster) exec(ctx context.Context, pod, container string, command []string, in io.Reader, out, said io.Writer) error {
	request := c.api.Get().Namespace(c.namespace).Resource("pods").Name(pod).SubResource("exec").
		Param("container", container).Param("stdout", "true").Param("stderr", "true").Param("stdin", fmt.Sprint(in != nil))
	for _, word := range command {
		request.Param("command", word)
	}
	session, err := remotecommand.NewWebSocketExecutor(c.config, "GET", request.URL().String())
	if err != nil {
		return err
	}
	return session.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: in, Stdout: out, Stderr: said})
}

// refusal words a request that failed.
func (c *cluster) refusal(what string, err error) error {
	fix := "See that kubectl reaches the cluster with the same kubeconfig and context."
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		fix = "The manifests in images/kubernetes make the namespace, its quota and the role that you need."
	case apierrors.IsInvalid(err):
		fix = "Check image and the kube_ settings."
	}
	return unavailable(fmt.Sprintf("cannot %s in the namespace %s: %v", what, c.namespace, err), fix)
}

func unavailable(reason, fix string) error {
	return fmt.Errorf("cannot start a sandbox: %w\n%s", &sandbox.Unavailable{Backend: Name, Reason: airgap.Plain(reason), Fix: fix}, fix)
}
