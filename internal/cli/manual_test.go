package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/noctua-metrics/noctua/internal/manual"
)

func TestTheVersionIsTheChangelogs(t *testing.T) {
	var output strings.Builder
	latest := regexp.MustCompile(`(?m)^## (.*)`).FindStringSubmatch(manual.Read(t, "CHANGELOG.md").Text)[1]
	if Run(t.Context(), []string{"version"}, &output, &output); !regexp.MustCompile(`^noctua ` + latest + `[,\n]`).MatchString(output.String()) {
		t.Errorf("the changelog begins with %s, but: %s", latest, &output)
	}
}

// A flag is named among the common ones, in commands.md's entry for its command, or where that entry links to.
func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	reference := manual.Read(t, "docs/commands.md")
	common, _ := reference.Section("common-flags")
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		entry := reference.LookUp(regexp.MustCompile("^\\|[^|]*`" + command.CommandPath() + "[ `]"))
		if len(entry) == 0 {
			t.Errorf("commands.md lacks %s", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !regexp.MustCompile(`--`+f.Name+`[^\w-]`).MatchString(common.Text+manual.Joined(entry)) {
				t.Errorf("commands.md does not lead to %s --%s", command.CommandPath(), f.Name)
			}
		})
		for _, sub := range command.Commands() {
			if !sub.Hidden {
				check(sub)
			}
		}
	}
	check(new(invocation).rootCommand())
}

func TestCommandsInTheManualsProseExist(t *testing.T) {
	root := new(invocation).rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, quoted := range regexp.MustCompile("`noctua\\s([^`]+)`").FindAllStringSubmatch(manual.Joined(manual.Pages(t)), -1) {
		command, _, err := root.Find(strings.Fields(quoted[1]))
		if err != nil {
			t.Errorf("%s: %v", quoted[0], err)
		}
		for _, flag := range regexp.MustCompile(`--([\w-]+)`).FindAllStringSubmatch(quoted[1], -1) {
			if command.Flag(flag[1]) == nil {
				t.Errorf("%s: there is no %s", quoted[0], flag[0])
			}
		}
	}
}
