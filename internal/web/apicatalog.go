package web

import (
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

type (
	nodeAnswer struct {
		app.Node
		Edges []catalog.Edge `json:"edges"`
	}
	suggestionList struct {
		Results []catalog.Result `json:"results"`
	}
	changeList struct {
		Changes []catalog.Change `json:"changes"`
	}
	followRequest struct {
		Follow bool `json:"follow" doc:"false stops following"`
	}
	askRequest struct {
		Note string `json:"note,omitempty" doc:"What you would like to know"`
	}
	readRequest struct {
		Through int64 `json:"through" doc:"The id of the latest notice that was read"`
	}
)

var (
	pageParameter  = parameter{"page", "integer", "From 1"}
	limitParameter = parameter{"limit", "integer", "How many a page has: 20 by default, and at most 1,000"}
	kindParameter  = parameter{"kind", "string", "Keep the nodes of this kind"}
	textParameter  = parameter{"q", "string", `Words, "literal phrases", wild*cards and filters such as owner:ana`}
)

func (r *request) paging() app.Paging {
	return app.Paging{Number: r.integer("page"), Length: r.integer("limit")}
}

func (r *request) kind() catalog.Kind { return catalog.Kind(r.Query("kind")) }

// node returns the id in the path: whole in the API's, and in two steps in a page's.
func (r *request) node() catalog.ID {
	if r.isAPI() {
		return catalog.ID(r.Param("node"))
	}
	return catalog.ID(r.Param("kind") + ":" + r.Param("key"))
}

// answerNode gives a node as it is after whatever came before, unless that failed.
func (r *request) answerNode(id catalog.ID, err error) (answer nodeAnswer, _ error) {
	if err == nil {
		answer.Node, err = r.view.Node(r.ctx, id)
	}
	if err == nil {
		answer.Edges, err = r.view.Edges(r.ctx, answer.ID)
	}
	answer.Requests, answer.Edges = listed(answer.Requests), listed(answer.Edges)
	return answer, err
}

func catalogEndpoints() []endpoint {
	return []endpoint{
		get("/search", "search", "The nodes that match a text, the best first", func(r *request) (*catalog.Found, error) {
			return r.view.Search(r.ctx, r.Query("q"), r.kind(), r.paging())
		}, textParameter, kindParameter, pageParameter, limitParameter),
		get("/search/suggestions", "suggest", "A few nodes for a text that is still being typed", func(r *request) (suggestionList, error) {
			found, err := r.view.Suggest(r.ctx, r.Query("q"))
			return suggestionList{listed(found)}, err
		}, textParameter),
		get("/catalog", "getCatalog", "What is popular, the teams, the tags and what you follow", func(r *request) (app.CatalogFront, error) { return r.view.CatalogFront(r.ctx) }),
		get("/unread", "listUnread", "What nobody has read in 90 days", func(r *request) (catalog.List, error) {
			return r.view.Unread(r.ctx, r.kind(), r.paging())
		}, kindParameter, pageParameter, limitParameter),
		get("/catalog/:kind/:name", "getNodeByName", "The one node of a kind that has a name, with its edges", func(r *request) (nodeAnswer, error) {
			return r.answerNode(r.view.NodeNamed(r.ctx, catalog.Kind(r.Param("kind")), r.Param("name")))
		}),
		get("/nodes/:node", "getNode", "A node by its id, with its edges", func(r *request) (nodeAnswer, error) { return r.answerNode(r.node(), nil) }),
		get("/nodes/:node/surroundings", "getSurroundings", "A node's readers, related content and the start of its lists", func(r *request) (app.Surroundings, error) {
			return r.view.Surroundings(r.ctx, r.node())
		}),
		get("/nodes/:node/list", "listNeighbours", "One of a node's lists", func(r *request) (catalog.List, error) {
			return r.view.NodeList(r.ctx, r.node(), r.Query("of"), r.paging())
		}, parameter{"of", "string", strings.Join(app.NodeListNames(), ", ")}, pageParameter, limitParameter),
		get("/nodes/:node/lineage", "walkLineage", "The nodes upstream and downstream, and the flows between them", func(r *request) (*catalog.Lineage, error) {
			walk, err := r.walk(wideWalk)
			if err != nil {
				return nil, err
			}
			return r.view.Walk(r.ctx, r.node(), walk)
		}, parameter{"steps", "integer", "How far to go: 6 by default"}, parameter{"direction", "string", "upstream or downstream; by default both"},
			parameter{"limit", "integer", "The most nodes: 60 by default, and at most 300"}),
		get("/nodes/:node/history", "listChanges", "The changes to a node and its columns, the latest first", func(r *request) (changeList, error) {
			found, err := r.view.History(r.ctx, r.node(), r.paging())
			return changeList{listed(found)}, err
		}, pageParameter, limitParameter),
		get("/nodes/:node/thumbnail", "getThumbnail", "A dashboard's picture, in base64", func(r *request) (app.Thumbnail, error) { return r.view.Thumbnail(r.ctx, r.node()) }),
		post("/nodes/:node", "editNode", "Change a description, tags, owners or status; for editors", func(r *request, edit app.NodeEdit) (nodeAnswer, error) {
			return r.answerNode(r.node(), r.view.Edit(r.ctx, r.node(), edit))
		}),
		post("/nodes/:node/pins", "pin", "Pin a node on a team's page, move it or take it off; for editors", func(r *request, pin app.Pin) (catalog.List, error) {
			if err := r.view.Pin(r.ctx, r.node(), pin); err != nil {
				return catalog.List{}, err
			}
			return r.view.NodeList(r.ctx, r.node(), "pins", app.Paging{Length: catalog.MaxLimit})
		}),
		post("/nodes/:node/follow", "follow", "Follow a node, or stop", func(r *request, asked followRequest) (nodeAnswer, error) {
			return r.answerNode(r.node(), r.view.Follow(r.ctx, r.node(), asked.Follow))
		}),
		post("/nodes/:node/ask", "askForDescription", "Ask a node's owners for a description", func(r *request, asked askRequest) (app.Asking, error) {
			return r.view.AskForDescription(r.ctx, r.node(), asked.Note)
		}),
		get("/inbox", "getInbox", "Your notices, the latest first", func(r *request) (app.Inbox, error) { return r.view.Inbox(r.ctx, r.paging()) }, pageParameter, limitParameter),
		post("/inbox/read", "readNotices", "Mark your notices as read", func(r *request, asked readRequest) (app.Inbox, error) {
			if err := r.view.ReadNotices(r.ctx, asked.Through); err != nil {
				return app.Inbox{}, err
			}
			return r.view.Inbox(r.ctx, app.Paging{})
		}),
	}
}
