package model

// A limit is a place where the promises give way. Its value quotes docs/guarantees.md,
// and a test looks the quotation up. A check may excuse the operator in no other way.
type limit string

const (
	evidenceTakesTime limit = "**Evidence takes time.**"
	operatorIsDown    limit = "**While the operator is down**, no role moves"
	writesAreRefused  limit = "**A write that the API server refuses** holds up what depends on it"
	keptForKataPods   limit = "on a node that [reboots under Kata pods](updates.md)"
	keptWhenContested limit = "for up to 10 minutes if another controller keeps setting it"
	keptInTakeover    limit = "one that the old operator set, until [the switch](takeover.md) ends"
	testCannotRun     limit = "**A test pod that cannot run**"
	keptUnchecked     limit = "**With `deletionPolicy: Keep`**, nodes keep their labels unchecked"
	decisionsRace     limit = "**Decisions race with people.**"
	cacheLags         limit = "**Labels follow the operator's cache.**"
	selectionStays    limit = "**An unusable spec or a deletion keeps the selection** as it last was"
	removalIsFinal    limit = "**A removal that has started is final**"
	annotationsLost   limit = "**An object that loses katagate's annotations** loses its past"
	annotationsFull   limit = "**A node that fills its annotations** gets no new label, no test pod and no reboot"
	reportIsLost      limit = "**A KataNode's status holds the probe's report.**"
	deselectedUnseen  limit = "deselected before katagate saw the update reach it"
	unprovenNodes     limit = "Nodes that were unproven before an update never hold the gate"
	poolGoesAtOnce    limit = "**An existing pool goes in one stage**"
	fixIsTried        limit = "Each change to a suspected MachineConfig is tried on a further wave"
	haltBlamesRecent  limit = "A halt blames only the MachineConfigs that changed since all nodes last ran one config"
	unavailableWaits  limit = "**A node that is down or cordoned** waits for its own install without `Degraded`"
	planNamesMore     limit = "**A plan may name nodes that then do not reboot.**"
	budgetsLag        limit = "**A change to a PodDisruptionBudget** can take a minute to show"
	unwatchedPodsLag  limit = "can take 30 s to free a deletion"
	failureStays      limit = "**A node that has failed stays failed** until it is proven or removed"
	addOnIsNotKept    limit = "katagate does not bring back an add-on kernel"
	removalByHand     limit = "If you delete the MachineConfig of a pool that you have dropped from `existingPools`"
	resumedWithout    limit = "If you resume that pool by hand, a wave of nodes reboots without the config"
	pauseIsUnseen     limit = "**katagate cannot tell your pause of `kata-oc` from its own**"
	mcoCacheLags      limit = "For a moment the MCO may still count that node in `kata-oc`"
	revertInDeletion  limit = "**A revert during a deletion can cost a reboot.**"
	heldRemovalStays  limit = "While a removal waits for its approval, nodes that newly get Kata do not raise the limit."
)

// allows marks a condition under which a check gives way.
func (limit) allows(applies bool) bool { return applies }
