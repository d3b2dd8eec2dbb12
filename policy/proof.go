package policy

// This file states the rule a second time, without looking at the matrix, and
// has the compiler compare the two. Nothing here runs.

// Each mask has bit e set when effect set e holds that effect. Dividing a run
// of ones by 2^w+1 gives w ones, w zeros, and so on: the sets that lack it.
const (
	everySet = 1<<setCount - 1

	withRead  = everySet &^ (everySet / (1<<(1<<readBit) + 1))
	withWrite = everySet &^ (everySet / (1<<(1<<writeBit) + 1))
	withNet   = everySet &^ (everySet / (1<<(1<<netBit) + 1))
	withExec  = everySet &^ (everySet / (1<<(1<<execBit) + 1))
)

// A map literal may not repeat a constant key, so each line below compiles
// only while its claim is true.
var (
	// write allows everything.
	_ = map[bool]struct{}{false: {}, rowWrite == everySet: {}}
	// ask allows a call unless it writes, connects or executes.
	_ = map[bool]struct{}{false: {}, rowAsk == everySet&^(withWrite|withNet|withExec): {}}
	// minimal allows only a call with no effect.
	_ = map[bool]struct{}{false: {}, rowMinimal == everySet&^(withRead|withWrite|withNet|withExec): {}}
	// A call runs beside others unless it writes or executes.
	_ = map[bool]struct{}{false: {}, rowTogether == everySet&^(withWrite|withExec): {}}

	// The rule above covers four effects and three profiles, and so does the matrix.
	_ = map[bool]struct{}{false: {}, effectCount == 4 && profileCount == 3 && len(rows) == 3: {}}
	// A greater profile allows all that a lesser one does; settings rely on this order.
	_ = map[bool]struct{}{false: {}, ProfileMinimal < ProfileAsk && ProfileAsk < ProfileWrite: {}}
)
