package decode

import "encoding/json"

// These types are the allow-list: a field that isn't here is never decoded, let alone stored.

type object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name            string            `json:"name"`
		Namespace       string            `json:"namespace"`
		UID             string            `json:"uid"`
		Created         string            `json:"creationTimestamp"`
		Deleted         string            `json:"deletionTimestamp"`
		ResourceVersion string            `json:"resourceVersion"`
		Labels          map[string]string `json:"labels"`
		Annotations     secretHolder      `json:"annotations"`
		Owners          []resourceName    `json:"ownerReferences"`
		Managers        []Manager         `json:"managedFields"`
	} `json:"metadata"`
	Spec    objectSpec     `json:"spec"`
	Status  objectStatus   `json:"status"`
	Request *objectRequest `json:"operation"`
}

// An objectRequest is a sync that was asked for, and hasn't ended.
type objectRequest struct {
	Sync struct {
		Resources []struct{} `json:"resources"`
	} `json:"sync"`
}

type objectSpec struct {
	Project string `json:"project"`
	objectSources
	Destination struct {
		Server    string `json:"server"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	Info     secretHolder `json:"info"`
	Hydrator *struct {
		Dry  objectSource `json:"drySource"`
		Sync struct {
			RepoURL string `json:"repoURL"`
			Path    string `json:"path"`
			Branch  string `json:"targetBranch"`
		} `json:"syncSource"`
	} `json:"sourceHydrator"`
	SyncPolicy struct {
		Automated *struct {
			Enabled  *bool `json:"enabled"`
			SelfHeal bool  `json:"selfHeal"`
			Prune    bool  `json:"prune"`
		} `json:"automated"`
	} `json:"syncPolicy"`
}

type objectSource struct {
	RepoURL        string `json:"repoURL"`
	Path           string `json:"path"`
	Chart          string `json:"chart"`
	TargetRevision string `json:"targetRevision"`
	TagPrefix      string `json:"tagPrefix"`
	Ref            string `json:"ref"`

	// These are digested whole, and looked into only as toolSettings.
	Helm      secretHolder `json:"helm"`
	Kustomize secretHolder `json:"kustomize"`
	Plugin    secretHolder `json:"plugin"`
	Directory secretHolder `json:"directory"`
}

// toolSettings are those parts of a source's settings that may be secrets, or name files.
type toolSettings struct {
	Helm struct {
		ValueFiles   []string     `json:"valueFiles"`
		Parameters   secretHolder `json:"parameters"`
		Values       secretHolder `json:"values"`
		ValuesObject secretHolder `json:"valuesObject"`
	} `json:"helm"`
	Kustomize struct {
		Patches     secretHolder `json:"patches"`
		Annotations secretHolder `json:"commonAnnotations"`
	} `json:"kustomize"`
	Plugin struct {
		Env        secretHolder `json:"env"`
		Parameters secretHolder `json:"parameters"`
	} `json:"plugin"`
	Directory struct {
		Jsonnet struct {
			ExtVars secretHolder `json:"extVars"`
			TLAs    secretHolder `json:"tlas"`
		} `json:"jsonnet"`
	} `json:"directory"`
}

// A secretHolder is read only so that its values can be struck from messages.
type secretHolder = json.RawMessage

// objectSources are the two ways to declare an app's sources.
type objectSources struct {
	Source  *objectSource  `json:"source"`
	Sources []objectSource `json:"sources"`
}

// A syncInput is what one sync worked from, which the spec may no longer have.
type syncInput struct {
	revisions
	objectSources
	Manifests secretHolder `json:"manifests"`
}

type objectStatus struct {
	ReconciledAt string `json:"reconciledAt"`
	Sync         struct {
		Status     string        `json:"status"`
		ComparedTo objectSources `json:"comparedTo"`
		revisions
	} `json:"sync"`
	Health struct {
		objectHealth
		Since string `json:"lastTransitionTime"`
	} `json:"health"`
	Resources    []objectResource `json:"resources"`
	HealthSource string           `json:"resourceHealthSource"`
	Summary      struct {
		Images []string `json:"images"`
	} `json:"summary"`
	Conditions []struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"conditions"`
	History   []objectDeploy   `json:"history"`
	Operation *objectOperation `json:"operationState"`
	Hydrator  struct {
		Current struct {
			Hydration
			Phase   string `json:"phase"`
			Message string `json:"message"`
		} `json:"currentOperation"`
		Last     Hydration `json:"lastSuccessfulOperation"`
		Compared string    `json:"lastComparedDryRevision"`
	} `json:"sourceHydrator"`
}

type objectHealth struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

type resourceName struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// An objectResource is how one resource compares now.
type objectResource struct {
	resourceName
	Status          string       `json:"status"`
	Hook            bool         `json:"hook"`
	RequiresPruning bool         `json:"requiresPruning"`
	Health          objectHealth `json:"health"`
}

// A resourceResult is what a sync did with one resource.
type resourceResult struct {
	resourceName
	Status    string   `json:"status"`
	Message   string   `json:"message"`
	HookType  string   `json:"hookType"`
	HookPhase string   `json:"hookPhase"`
	SyncPhase string   `json:"syncPhase"`
	Images    []string `json:"images"`
}

type objectDeploy struct {
	ID          int64     `json:"id"`
	StartedAt   string    `json:"deployStartedAt"`
	DeployedAt  string    `json:"deployedAt"`
	InitiatedBy Initiator `json:"initiatedBy"`
	revisions
	objectSources
}

type objectOperation struct {
	Phase      string `json:"phase"`
	Message    string `json:"message"`
	StartedAt  string `json:"startedAt"`
	FinishedAt string `json:"finishedAt"`
	Retries    int    `json:"retryCount"`
	Result     struct {
		syncInput
		Resources []resourceResult `json:"resources"`
	} `json:"syncResult"`
	Request struct {
		InitiatedBy Initiator `json:"initiatedBy"`
		Sync        struct {
			DryRun    bool       `json:"dryRun"`
			Resources []struct{} `json:"resources"`
			syncInput
		} `json:"sync"`
	} `json:"operation"`
}

type revisions struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}
