package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const login = `@smoke @serial
Feature: Login
  As a user I want the nodes of my family tree
  Scenario: a
    Given I am logged in
    And the User "bob" exists
    And the service is running
    When I apply for a loan
    And I send a request to "/login"
    Then the response status is 200
    And the order "7" is ready
    And the component "header" is visible
    And the page has the title "Home"
`

func TestAnApplicationsOwnFeaturesAreListedAndNotRun(t *testing.T) {
	dir := repository(t, map[string]string{
		"features/login.feature": login, "features/latin.feature": "Fonctionnalit\xe9: a\n", "features/bad.feature": "Given no heading\n",
		"features/ours.feature": oneScenario(certsReady),
	})
	suite := mustLoad(t, Options{Dir: dir})
	const want = "the scenarios of features/bad.feature, features/latin.feature, features/login.feature"
	if notRun := suite.NotRun(); !slices.Equal(names(suite), []string{"S"}) || len(notRun) != 1 || notRun[0].What != want {
		t.Errorf("runs %v, and not %v", names(suite), notRun)
	}
	for _, named := range []string{"features", filepath.Join(dir, "features")} {
		expectRefusal(t, Options{Dir: dir, Features: named}, "features/latin.feature: this is not UTF-8")
		expectRefusal(t, Options{Dir: dir, Features: filepath.Join(named, "login.feature")}, "features/login.feature:5")
	}
}

// A file with one step is the hardest to recognise.
func TestNoSlipInAStepMakesAFileForeign(t *testing.T) {
	for _, d := range definitions() {
		words := strings.Fields(d.sample())
		for i, word := range words {
			for _, slip := range []string{word[1:], word + "s", string(word[len(word)-1]) + word, word[:len(word)-1], strings.ToUpper(word), strings.ToLower(word), strings.ReplaceAll(word, `"`, "'")} {
				if step := strings.Join(slices.Replace(slices.Clone(words), i, i+1, slip), " "); isForeign(oneScenario(step)) {
					t.Errorf("%q is taken for an application's step", step)
				}
			}
		}
	}
	for _, text := range []string{oneScenario(`the Deployment "a/b" is up`), oneScenario("every unit is fine", certsReady), "@workloads\n" + oneScenario("pigs fly")} {
		expectRefusal(t, withFeature(t, text), "there is no step")
	}
}

func TestALinkReadsNothingButFeaturesOfTheRepository(t *testing.T) {
	outside := repository(t, map[string]string{"a.feature": "PLANTED\n", "sound/a.feature": oneScenario(certsReady)})
	for name, c := range map[string]struct{ link, target, features, says string }{
		"a file outside":          {"features/a.feature", filepath.Join(outside, "a.feature"), "", "features/a.feature leads out"},
		"a folder outside":        {"tests", outside, "tests", "tests leads out"},
		"a folder on the way":     {"tests", outside, "tests/a.feature", "tests/a.feature leads out"},
		"a file that Git ignores": {"features/a.feature", "../.env", "features", "no .feature file"},
		"that file by its name":   {"unused", ".env", ".env", "no .feature file"},
		"Git's own file":          {"unused", ".env", ".git/config", "leads out"},
	} {
		dir := repository(t, map[string]string{".env": "PLANTED\n", ".git/config": "PLANTED\n", "features/README.md": ""})
		if err := os.Symlink(c.target, filepath.Join(dir, c.link)); err != nil {
			t.Fatal(err)
		}
		ways := []string{c.features}
		if c.features != "" {
			ways = append(ways, filepath.Join(dir, c.features))
		}
		for _, features := range ways {
			if _, err := Load(Options{Dir: dir, Features: features}); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "PLANTED") {
				t.Errorf("%s, as %q: %v", name, features, err)
			}
		}
	}
	dir := repository(t, map[string]string{"shared/a.feature": oneScenario(certsReady)})
	if err := os.Symlink("shared", filepath.Join(dir, "features")); err != nil {
		t.Fatal(err)
	}
	for _, features := range []string{"", filepath.Join(outside, "sound")} {
		if got := names(mustLoad(t, Options{Dir: dir, Features: features})); len(got) != 1 {
			t.Errorf("%q gives %v", features, got)
		}
	}
}
