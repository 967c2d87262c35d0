package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/observe/timeline"
)

// maxText bounds what is read of an answer or a log.
const maxText = 8 << 20

func applicationSteps() topic {
	const request = `a request for "PATH" to the Service "OBJECT" returns STATUS`
	return topic{
		title: "Applications",
		intro: `PATH is a path such as "/healthz", for the Service's first port. ":8080/healthz" and ":metrics/" name another. ` +
			"The request is a GET by plain HTTP, or by HTTPS if the port is 443 or is named https.",
		steps: []*definition{{
			syntax:  request,
			example: `Then a request for "/healthz" to the Service "shop/web" returns 200`,
			tags:    []string{Workloads}, check: checkPath, run: (*trial).requestService,
		}, {
			syntax:  request + ` with "TEXT"`,
			doc:     "The body has the text.",
			example: `Then a request for ":8080/version" to the Service "shop/web" returns 200 with "1.4"`,
			tags:    []string{Workloads}, check: checkPath, run: (*trial).requestService,
		}, {
			syntax:  `the KIND "OBJECT" logs "TEXT"`,
			doc:     "Some container of the workload or pod has the text in its log.",
			example: `Then the Deployment "shop/web" logs "listening on"`,
			tags:    []string{Workloads}, run: (*trial).workloadLogs,
		}, {
			syntax:  `the tests of the HelmRelease "OBJECT" pass`,
			doc:     "Runs the chart's test hooks, as helm test does. A chart with none fails the step.",
			example: `Then the tests of the HelmRelease "shop/web" pass within 2m`,
			tags:    []string{Workloads}, run: (*trial).releaseTests,
		}},
	}
}

func checkPath(args arguments) error {
	if path := args["PATH"]; !strings.HasPrefix(path, "/") && (!strings.HasPrefix(path, ":") || !strings.Contains(path, "/")) {
		return errors.New(`this is not a path: write it like "/healthz" or ":8080/healthz"`)
	}
	return nil
}

func (t *trial) requestService(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, object.Service.Kind, args["OBJECT"])
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(t.Client.Config)
	if err != nil {
		return noVerdict{err}
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	wanted, path, _ := strings.Cut(strings.TrimPrefix(args["PATH"], ":"), "/")
	return t.await(ctx, id, func(ctx context.Context, u *unstructured.Unstructured) error {
		for _, port := range object.Maps(u.Object, "spec", "ports") {
			number, scheme := fmt.Sprint(port["port"]), "http"
			if wanted != "" && wanted != number && wanted != port["name"] {
				continue
			}
			if number == "443" || port["name"] == "https" {
				scheme = "https"
			}
			// The API server passes the request on, so it works wherever the cluster is.
			return expectAnswer(ctx, client, fmt.Sprintf("%s/api/v1/namespaces/%s/services/%s:%s:%s/proxy/%s", t.Client.Config.Host, id.Namespace, scheme, id.Name, number, path), args)
		}
		return final{fmt.Errorf("has no port %s", wanted)}
	})
}

func expectAnswer(ctx context.Context, client *http.Client, address string, args arguments) error {
	ctx, cancel := context.WithTimeout(ctx, responseLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return final{err}
	}
	response, err := client.Do(request)
	if slow, ok := errors.AsType[*url.Error](err); ok && slow.Timeout() {
		return errors.New("does not answer")
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxText))
	switch text := string(body); {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusInternalServerError && (strings.Contains(text, "no endpoints available") || strings.Contains(text, "error trying to reach service")):
		return errors.New("has no pod that answers")
	case strconv.Itoa(response.StatusCode) != args["STATUS"]:
		return fmt.Errorf("answers with %d", response.StatusCode)
	case !strings.Contains(text, args["TEXT"]):
		return fmt.Errorf("answers with %d bytes that lack the text", len(body))
	}
	return nil
}

func (t *trial) workloadLogs(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, args["KIND"], args["OBJECT"])
	if err != nil {
		return err
	}
	return t.await(ctx, id, func(ctx context.Context, u *unstructured.Unstructured) error {
		which := metav1.ListOptions{FieldSelector: "metadata.name=" + id.Name}
		if !id.Is(object.Pod) {
			selector, err := object.Typed[metav1.LabelSelector](&unstructured.Unstructured{Object: object.Map(u.Object, "spec", "selector")})
			if err != nil || selector.Size() == 0 {
				return final{errors.New("has no pods of its own")}
			}
			which = metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)}
		}
		pods, err := t.Client.CoreV1().Pods(id.Namespace).List(ctx, which)
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			for _, container := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
				// A container that has not started has no log yet.
				log, _ := t.Client.CoreV1().Pods(id.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name, LimitBytes: new(int64(maxText))}).DoRaw(ctx)
				if strings.Contains(string(log), args["TEXT"]) {
					return nil
				}
			}
		}
		return fmt.Errorf("has not logged the text in any of its %d pods", len(pods.Items))
	})
}

func (t *trial) releaseTests(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, object.HelmRelease.String(), args["OBJECT"])
	if err != nil {
		return err
	}
	release, err := t.get(ctx, id)
	if err != nil {
		return err
	}
	hooks, err := timeline.TestHooks(t.Client, release)
	if err == nil && len(hooks) == 0 {
		err = fmt.Errorf("the chart of %s has no tests", id)
	}
	for i := 0; err == nil && i < len(hooks); i++ {
		err = t.runHook(ctx, hooks[i])
	}
	return err
}

// runHook makes a hook anew, and waits for a Pod or Job to end. The scenario removes it.
func (t *trial) runHook(ctx context.Context, hook *unstructured.Unstructured) error {
	id := object.Of(hook)
	err := t.eventually(ctx, func(ctx context.Context) error {
		if _, err := t.Client.Get(ctx, id); !apierrors.IsNotFound(err) {
			return cmp.Or(err, t.Client.Delete(ctx, id), fmt.Errorf("%s is left from an earlier test", id))
		}
		return nil
	})
	if err == nil {
		err = t.apply(ctx, hook)
	}
	if err != nil || !id.Is(object.Pod, object.Job) {
		return err
	}
	return t.await(ctx, id, func(_ context.Context, u *unstructured.Unstructured) error {
		switch phase := object.String(u.Object, "status", "phase"); {
		case phase == string(corev1.PodFailed) || hasCondition(u, "Failed") == nil:
			return final{errors.New("failed")}
		case phase != string(corev1.PodSucceeded) && hasCondition(u, "Complete") != nil:
			return errors.New("has not ended")
		}
		return nil
	})
}
