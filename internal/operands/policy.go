package operands

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// probePolicy holds each probe to status.probe of its own node's KataNode.
// RBAC cannot: all probes share one ServiceAccount.
func (s Settings) probePolicy() *admissionv1.ValidatingAdmissionPolicy {
	forbidden := new(metav1.StatusReasonForbidden)
	return &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: ourMeta("", ProbeName),
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Fail),
			MatchConstraints: &admissionv1.MatchResources{
				MatchPolicy:       new(admissionv1.Equivalent),
				NamespaceSelector: &metav1.LabelSelector{},
				ObjectSelector:    &metav1.LabelSelector{},
				ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Update},
					Rule: admissionv1.Rule{
						APIGroups:   []string{katav1.GroupVersion.Group},
						APIVersions: []string{"*"},
						Resources:   []string{"katanodes/status"},
						Scope:       new(admissionv1.AllScopes),
					},
				}}},
			},
			MatchConditions: []admissionv1.MatchCondition{{
				Name:       "is-probe",
				Expression: fmt.Sprintf("request.userInfo.username == 'system:serviceaccount:%s:%s'", s.Namespace, ProbeName),
			}},
			Variables: []admissionv1.Variable{
				{Name: "before", Expression: "has(oldObject.status) ? dyn(oldObject.status) : dyn({})"},
				{Name: "after", Expression: "has(object.status) ? dyn(object.status) : dyn({})"},
			},
			Validations: []admissionv1.Validation{{
				Expression: "request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [request.name]",
				Message:    "a probe may write only the KataNode of the node that it runs on",
				Reason:     forbidden,
			}, {
				Expression: "variables.after.all(k, k == 'probe' || (k in variables.before && variables.before[k] == variables.after[k])) && " +
					"variables.before.all(k, k == 'probe' || k in variables.after)",
				Message: "a probe may write only status.probe",
				Reason:  forbidden,
			}},
		},
	}
}

func probePolicyBinding() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: ourMeta("", ProbeName),
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        ProbeName,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}
}
