package kubelet

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	mapField  = regexp.MustCompile(`^metadata\.(annotations|labels)\['(.+)'\]$`)
)

// variables is a container's environment.
type variables map[string]string

// expand replaces $(NAME) as Kubernetes does: $$ escapes, and an unknown name stays.
func (v variables) expand(s string) string {
	return reference.ReplaceAllStringFunc(s, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := v[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (v variables) list() []string {
	list := make([]string, 0, len(v))
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	return list
}

func environment(pod *corev1.Pod, spec *corev1.Container, podIP, hostIP string) (variables, error) {
	fields := map[string]string{
		"metadata.name":           pod.Name,
		"metadata.namespace":      pod.Namespace,
		"metadata.uid":            string(pod.UID),
		"spec.nodeName":           pod.Spec.NodeName,
		"spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.podIP":            podIP,
		"status.podIPs":           podIP,
		"status.hostIP":           hostIP,
		"status.hostIPs":          hostIP,
	}
	env := variables{"HOSTNAME": pod.Name}
	for _, variable := range spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.expand(variable.Value)
			continue
		}
		ref := variable.ValueFrom.FieldRef
		if ref == nil {
			return nil, fmt.Errorf("variable %s: the sandbox supports only value and fieldRef", variable.Name)
		}
		switch match := mapField.FindStringSubmatch(ref.FieldPath); {
		case match == nil:
			env[variable.Name] = fields[ref.FieldPath]
		case match[1] == "labels":
			env[variable.Name] = pod.Labels[match[2]]
		default:
			env[variable.Name] = pod.Annotations[match[2]]
		}
	}
	return env, nil
}

// commandLine returns the container's arguments. As the process is not really
// confined to its root, the value of each --flag=/absolute/path is moved there.
func commandLine(spec *corev1.Container, env variables, root string) []string {
	args := slices.Concat(spec.Command[1:], spec.Args)
	for i, arg := range args {
		args[i] = env.expand(arg)
		if flag, value, _ := strings.Cut(args[i], "="); strings.HasPrefix(flag, "--") && path.IsAbs(value) {
			args[i] = flag + "=" + inRoot(root, value)
		}
	}
	return args
}

func inRoot(root, name string) string { return filepath.Join(root, path.Join("/", name)) }
