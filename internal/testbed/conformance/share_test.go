package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// ciShare is what runs with STATE_TEST_SHARE=ci. It has few on Systemd, whose one emulated machine is slow.
// The names are as go test prints them.
var ciShare = []string{
	"TestAPasswordHashFromASecret/gnu",
	"TestAssert/nothing_is_made_or_mended/gnu",
	"TestAuthorizedKeys/the_first/busybox",
	"TestAuthorizedKeys/exclusive/gnu",
	"TestCron/among_foreign_lines/cronie",
	"TestCron/wrong,_and_mended_in_its_place/busybox",
	"TestCronOwnership/another_user_and_name/gnu",
	"TestCronWithASecret/gnu",
	"TestFactsAgreeWithTheHostsTools/busybox",
	"TestFactsAgreeWithTheHostsTools/gnu",
	"TestFactsHaveEachCertificateThatOpenSSLReads/gnu",
	"TestFactsOfAHungMountCostOnlyItsRow/systemd",
	"TestFactsOfLoginsAreThoseThatSSHDGoesBy/gnu",
	"TestFactsOfUpdatesAreUnknownWithoutLists/dnf",
	"TestFactsOfUpdatesAreUnknownWithoutLists/gnu",
	"TestFile/absent/rust",
	"TestFile/odd_names_and_bytes/busybox",
	"TestFile/validate_refuses/gnu",
	"TestFile/wrong_owners_and_modes/gnu",
	"TestFileCopies/under_a_symlink/gnu",
	"TestFileInUse/bind-mounted/busybox",
	"TestGroup/absent/gnu",
	"TestLine/replaced_wherever_sshd_would_heed_it/gnu",
	"TestMount/options_come_and_go/gnu",
	"TestMount/someone_else's_fstab/busybox",
	"TestPackageOwnership/absent/dnf",
	"TestPackageOwnership/someone_else's_beside_ours/gnu",
	"TestService/absent/systemd",
	"TestSysctl/set,_edited_and_put_back/gnu",
	"TestTask/absent/rust",
	"TestTask/a_secret_in_env/busybox",
	"TestTheLatestVersion/gnu",
	"TestUpgrade/dnf",
	"TestUpgrade/gnu",
	"TestUpgradeKeepsWhatItMust/dnf",
	"TestUpgradeOfOnlySecurityUpdates/gnu",
	"TestUser/absent/gnu",
	"TestUser/without_usermod/busybox",
	"TestWhatIsDoneSurvivesAReset/systemd",
	"TestWhenARebootIsRequired/gnu",
}

const scenarioMark = "scenario: "

// skipUnlessInShare goes by STATE_TEST_SHARE: unset for all scenarios, ci for CI's, or list to print them and run none.
func skipUnlessInShare(t *testing.T) {
	t.Helper()
	switch share := os.Getenv("STATE_TEST_SHARE"); share {
	case "":
	case "ci":
		if !slices.Contains(ciShare, t.Name()) {
			t.Skip("it is not in ciShare: `task conformance` runs it")
		}
	case "list":
		fmt.Println(scenarioMark + t.Name())
		t.SkipNow()
	default:
		t.Fatalf("STATE_TEST_SHARE is %q, want ci, list or nothing", share)
	}
}

func TestCIShareNamesRealScenariosOnEveryHost(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(os.Args[0], "-test.skip", t.Name())
	cmd.Env = append(os.Environ(), "STATE_TEST_SHARE=list")
	listing, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, listing)
	}
	covered := map[string]bool{}
	for _, name := range ciShare {
		covered[path.Base(name)] = true
		if !strings.Contains(string(listing), scenarioMark+name+"\n") {
			t.Errorf("ciShare has %s, which is no scenario", name)
		}
	}
	for line := range strings.Lines(string(listing)) {
		name, isScenario := strings.CutPrefix(strings.TrimSpace(line), scenarioMark)
		if host := path.Base(name); isScenario && !covered[host] {
			covered[host] = true
			t.Errorf("ciShare has nothing on %s", host)
		}
	}
}
