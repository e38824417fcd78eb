// Package planner derives a plan from the instance, dependency and state tables. Selection, reasons and order are
// SQL; Go validates the options, binds them and scans the rows.
//
// A plan is one WITH RECURSIVE statement, put together from four files of the folder sql, in this order:
//
//	target.sql     target     the instances that were named
//	               held       the units that a hold keeps out
//	               aside      those that no rule may select
//	the rules      pull       the edges along which a unit is pulled in
//	               bring      and those along which one is triggered
//	               reach      each fact that the rules lead to, as one commented term per rule
//	               selection  one reason for each unit
//	               placed     each unit in its phase
//	bounded.sql    bounded    which of those are inside --machine and --tag
//	an ending                 the rows that are asked for
//
// The rules are update.sql (also for refresh), destroy.sql (also for recreate) or preview.sql. The first two include
// beneath_composites.sql among their terms, and then selection.sql. That reads reach through reached.sql, or skips it
// through all_reached.sql where the project alone brings every unit. The endings are:
//
//	steps.sql                  the steps, with their waves and actions
//	selected_ids.sql           only their ids, for --refresh
//	all_reasons.sql            every reason that the rules found, for why
//	left_out_dependencies.sql  what the boundary dropped although a step depends on it
//
// The other files are whole statements, each of which gives one kind of warning or remark about a plan.
package planner
