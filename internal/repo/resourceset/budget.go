package resourceset

import (
	"fmt"
	"reflect"
	"slices"
	"text/template"
	templateparse "text/template/parse"
)

const (
	// maxCount bounds the numbers by which a template multiplies text or makes a list.
	maxCount = 100_000
	// maxSteps bounds a template's work on all its inputs. A step is a turn of a loop, a call, or an item or 64 bytes that a call returns.
	maxSteps = 5_000_000

	stepFunction = "bringupStep"
)

// multipliers allocate as much as they are told.
var multipliers = []string{"repeat", "until", "untilStep", "seq", "indent", "nindent"}

// budget counts the steps of a template. It stops one with a panic, which text/template turns into an error.
type budget struct{ steps int }

func (b *budget) spend(steps int) {
	if b.steps += steps; b.steps > maxSteps {
		panic(fmt.Errorf("the template takes more than the limit of %d steps", maxSteps))
	}
}

// charge has each function spend from the budget.
func (b *budget) charge(functions template.FuncMap) {
	functions["print"], functions["printf"], functions["println"] = fmt.Sprint, fmt.Sprintf, fmt.Sprintln
	for name, function := range functions {
		inner := reflect.ValueOf(function)
		call := inner.Call
		if inner.Type().IsVariadic() {
			call = inner.CallSlice
		}
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			if slices.Contains(multipliers, name) && slices.ContainsFunc(args, isHuge) {
				panic(fmt.Errorf("a count is beyond the limit of %d", maxCount))
			}
			results := call(args)
			b.spend(1 + weight(reflect.ValueOf(results[0].Interface())))
			return results
		}).Interface()
	}
	functions[stepFunction] = func() string {
		b.spend(1)
		return ""
	}
}

func weight(result reflect.Value) int {
	if result.Kind() == reflect.String {
		return result.Len() / 64
	}
	if result.Kind() == reflect.Slice {
		return result.Len()
	}
	return 0
}

func isHuge(arg reflect.Value) bool {
	counts, _ := arg.Interface().([]int)
	if arg.CanInt() {
		counts = []int{int(arg.Int())}
	}
	return slices.ContainsFunc(counts, func(n int) bool { return n > maxCount || n < -maxCount })
}

// countSteps puts a step at the start of each template and each loop's body, since text/template cannot be stopped otherwise.
func countSteps(t *template.Template) {
	for _, defined := range t.Templates() {
		if defined.Tree != nil {
			countLoops(defined.Root)
			addStep(defined.Root)
		}
	}
}

func countLoops(list *templateparse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch *templateparse.BranchNode
		switch node := node.(type) {
		case *templateparse.IfNode:
			branch = &node.BranchNode
		case *templateparse.WithNode:
			branch = &node.BranchNode
		case *templateparse.RangeNode:
			branch = &node.BranchNode
			addStep(node.List)
		default:
			continue
		}
		countLoops(branch.List)
		countLoops(branch.ElseList)
	}
}

var step = template.Must(template.New("").Funcs(template.FuncMap{stepFunction: fmt.Sprint}).Parse("{{" + stepFunction + "}}")).Root.Nodes[0]

func addStep(list *templateparse.ListNode) { list.Nodes = slices.Insert(list.Nodes, 0, step) }
