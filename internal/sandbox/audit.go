package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// AuditEvent is one request by a service account outside kube-system.
type AuditEvent struct {
	// Time is when the request arrived.
	Time time.Time
	User string
	Verb string
	URI  string
	// The object, if the request was for one. Group is empty for the core API.
	Group, Resource, Subresource, Namespace, Name string
	// Code is the HTTP status, and Message the reason for a failure.
	Code    int
	Message string
}

// auditRecord is what we read of an audit.k8s.io/v1 Event.
type auditRecord struct {
	Stage, Verb, RequestURI  string
	RequestReceivedTimestamp time.Time
	User                     struct{ Username string }
	ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct {
		Code    int
		Message string
	}
}

// AuditEvents returns the audit log so far, one event for each request. It works after Stop too.
func (s *Sandbox) AuditEvents() ([]AuditEvent, error) {
	file, err := os.Open(s.dir.join(auditFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	var events []AuditEvent
	for decoder := json.NewDecoder(file); ; {
		var r auditRecord
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // the last line may be half written
			return events, nil
		case err != nil:
			return nil, fmt.Errorf("read the audit log: %w", err)
		case r.Verb == "watch" && r.Stage == "ResponseComplete":
			continue // it was also logged when it began
		}
		events = append(events, AuditEvent{
			Time: r.RequestReceivedTimestamp, User: r.User.Username, Verb: r.Verb, URI: r.RequestURI,
			Group: r.ObjectRef.APIGroup, Resource: r.ObjectRef.Resource, Subresource: r.ObjectRef.Subresource,
			Namespace: r.ObjectRef.Namespace, Name: r.ObjectRef.Name,
			Code: r.ResponseStatus.Code, Message: r.ResponseStatus.Message,
		})
	}
}
