package service

import "github.com/state/state/observers"

// AddObserver stands for one more line in allObservers.
func (s *Service) AddObserver(observer observers.Observer) {
	s.observers = append(s.observers, observer)
}

// ChosenClusters is what a choice comes to, without polling any of them.
var ChosenClusters = (*Service).clusters
