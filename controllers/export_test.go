package controllers

// Postponing is the node controller's pass, as the manager runs it.
var Postponing = (*Reconciler).postponing
