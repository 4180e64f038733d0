package diff

// A Rule is one kind of change. Whom it breaks is judged for a program that
// was written for the old schema and meets a peer that follows the new one.
type Rule struct {
	Name    string
	Purpose string
	breaks  role
}

// A role is what a side does with the value at a position.
type role uint8

const (
	senders   role = 1 << iota // what they send is now refused or ignored
	receivers                  // they may get what they cannot read

	nobody role = 0
	both        = senders | receivers
)

var (
	methodAdded      = &Rule{"method-added", "A new method is never used by an old sender, and an old receiver may decline it.", nobody}
	methodRemoved    = &Rule{"method-removed", "A method that is gone is no longer served.", senders}
	senderAdded      = &Rule{"sender-added", "A method that one more side may send is like a new method for that side.", nobody}
	senderRemoved    = &Rule{"sender-removed", "A side that may no longer send a method is not served when it does.", senders}
	deliveryChanged  = &Rule{"delivery-changed", "A method that changes between request, notification and request inside a result is not recognised.", both}
	resultAdded      = &Rule{"result-added", "Another kind of result may reach a caller that cannot read it.", receivers}
	optInResultAdded = &Rule{"opt-in-result-added", "A result that a request must ask for never reaches an old caller.", nobody}
	resultRemoved    = &Rule{"result-removed", "A kind of result that is gone can be neither sent nor counted on.", both}
	errorAdded       = &Rule{"error-added", "An error code that gains a definition still reads as an error.", nobody}
	errorRemoved     = &Rule{"error-removed", "An error code that loses its definition is no longer acted on.", senders}

	typeAdded    = &Rule{"type-added", "A new definition that no message leads to affects no existing value.", nobody}
	typeRemoved  = &Rule{"type-removed", "A definition that no message leads to is gone, and nothing of its shape replaces it.", senders}
	typeChanged  = &Rule{"type-changed", "A value of another JSON type is refused in both directions.", both}
	typeWidened  = &Rule{"type-widened", "A type that takes in more values may bring one that an old receiver refuses.", receivers}
	typeNarrowed = &Rule{"type-narrowed", "A type that takes in fewer values refuses some that an old sender may send.", senders}

	optionalMemberAdded   = &Rule{"optional-member-added", "An old receiver ignores a new member, and an old sender may leave it out.", nobody}
	closedMemberAdded     = &Rule{"closed-member-added", "A new member of an object that was closed is refused by an old receiver.", receivers}
	requiredMemberAdded   = &Rule{"required-member-added", "An old sender leaves out a new member that is required.", senders}
	optionalMemberRemoved = &Rule{"optional-member-removed", "A member that is gone no longer has an effect when an old sender sets it.", senders}
	requiredMemberRemoved = &Rule{"required-member-removed", "An old receiver still demands a required member that is gone.", receivers}
	memberMadeRequired    = &Rule{"member-made-required", "An old sender may leave out a member that is now required.", senders}
	memberMadeOptional    = &Rule{"member-made-optional", "An old receiver still demands a member that may now be left out.", receivers}
	defaultChanged        = &Rule{"default-changed", "Another default changes what an absent member means, but not which values are valid.", nobody}

	variantAdded   = &Rule{"variant-added", "A new variant of a union may reach a receiver that cannot read it.", receivers}
	variantRemoved = &Rule{"variant-removed", "A variant that is gone is refused when an old sender sends it.", senders}
	valueAdded     = &Rule{"value-added", "A new value of an enum or constant may reach a receiver that refuses it.", receivers}
	valueRemoved   = &Rule{"value-removed", "A value that is gone from an enum or constant is refused when an old sender sends it.", senders}

	constraintTightened = &Rule{"constraint-tightened", "A new or stricter constraint refuses some values that an old sender may send.", senders}
	constraintLoosened  = &Rule{"constraint-loosened", "A dropped or laxer constraint lets through values that an old receiver refuses.", receivers}
	constraintChanged   = &Rule{"constraint-changed", "A constraint that is not known to be stricter or laxer may refuse values in both directions.", both}

	// sentMemberRemoved is requiredMemberRemoved where the member is now refused, or was a tool's argument.
	sentMemberRemoved = &Rule{requiredMemberRemoved.Name, requiredMemberRemoved.Purpose, both}
)

// The rules that only catalogues have.
var (
	toolAdded           = &Rule{"tool-added", "A new tool is never called by an old client.", nobody}
	toolRemoved         = &Rule{"tool-removed", "A tool that is gone can no longer be called.", senders}
	outputSchemaAdded   = &Rule{"output-schema-added", "A new output schema only promises more.", nobody}
	outputSchemaRemoved = &Rule{"output-schema-removed", "Without an output schema a result may hold anything, or no structured content.", receivers}
	taskSupportNarrowed = &Rule{"task-support-narrowed", "A tool that now must, or may no longer, be called as a task refuses the other kind of call.", senders}
	notComparable       = &Rule{"not-comparable", "A schema that has changed and cannot be read or compared is not known to be safe.", both}
	descriptionChanged  = &Rule{"description-changed", "Another description changes what a model is told, but not which values are valid.", nobody}
	titleChanged        = &Rule{"title-changed", "Another title changes what people are shown.", nobody}
	annotationChanged   = &Rule{"annotation-changed", "Another hint, example, icon or other annotation may change how a host treats the tool.", nobody}
)

// Rules returns every rule.
func Rules() []*Rule {
	return []*Rule{
		methodAdded, methodRemoved, senderAdded, senderRemoved, deliveryChanged,
		resultAdded, optInResultAdded, resultRemoved, errorAdded, errorRemoved,
		typeAdded, typeRemoved, typeChanged, typeWidened, typeNarrowed,
		optionalMemberAdded, closedMemberAdded, requiredMemberAdded, optionalMemberRemoved, requiredMemberRemoved,
		memberMadeRequired, memberMadeOptional, defaultChanged,
		variantAdded, variantRemoved, valueAdded, valueRemoved,
		constraintTightened, constraintLoosened, constraintChanged,
		toolAdded, toolRemoved, outputSchemaAdded, outputSchemaRemoved, taskSupportNarrowed, notComparable,
		descriptionChanged, titleChanged, annotationChanged,
	}
}
