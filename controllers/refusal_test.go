package controllers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/test/model"
)

func TestAPostponedPassEndsNoRefusal(t *testing.T) {
	w := model.New(t)
	waiting := w.Join("w0", "worker")
	w.Apply("rollout: {paused: true}")
	w.Run(time.Minute)
	w.RefuseWrites("KataNode")
	waiting.LoseStatus()
	w.Operate()
	require.NotEmpty(t, w.Operator.Refusals.First(""))

	const largeFleet = 200
	pass := controllers.Postponing(w.Operator, func() int { return largeFleet })
	_, err := pass(t.Context(), waiting.Name)
	assert.Error(t, err)
	assert.NotEmpty(t, w.Operator.Refusals.First(""))
}
