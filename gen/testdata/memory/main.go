// This program calls every tool of @modelcontextprotocol/server-memory through
// stubs. .ci/checks/tools generates them from the running server, and passes the
// server's command line.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"check/memory"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/stdio"
	"github.com/mcpgen/mcpgen/runtime/tool"
)

var (
	client *mcpclient.Client
	called = map[string]bool{}
)

func call[In, Out any](ctx context.Context, t tool.Tool[In, Out], in In) Out {
	out, err := mcpclient.CallTool(ctx, client, t, in)
	if err != nil {
		log.Fatal(err)
	}
	called[t.Name()] = true
	return out
}

func expect(got any, want string) {
	if fmt.Sprint(got) != want {
		log.Fatalf("got %v, want %s", got, want)
	}
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var err error
	server := stdio.Command(os.Args[1], os.Args[2:]...)
	server.Env = []string{"MEMORY_FILE_PATH=" + os.Getenv("MEMORY_FILE_PATH")}
	if client, err = mcpclient.Connect(ctx, server, mcp.Implementation{Name: "check", Version: "1"}); err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	created := call(ctx, memory.CreateEntitiesTool, &memory.CreateEntitiesArgs{Entities: []memory.CreateEntitiesArgsEntitiesItem{
		{Name: "Ada", EntityType: "person", Observations: []string{"writes notes"}},
		{Name: "Engine", EntityType: "machine"},
	}})
	expect(len(created.Entities), "2")
	related := call(ctx, memory.CreateRelationsTool, &memory.CreateRelationsArgs{Relations: []memory.CreateRelationsArgsRelationsItem{
		{From: "Ada", To: "Engine", RelationType: "programs"},
	}})
	expect(related.Relations[0].RelationType, "programs")
	added := call(ctx, memory.AddObservationsTool, &memory.AddObservationsArgs{Observations: []memory.AddObservationsArgsObservationsItem{
		{EntityName: "Engine", Contents: []string{"has gears", "is unbuilt"}},
	}})
	expect(added.Results[0].AddedObservations, "[has gears is unbuilt]")
	expect(call(ctx, memory.SearchNodesTool, &memory.SearchNodesArgs{Query: "gears"}).Entities[0].Name, "Engine")

	expect(call(ctx, memory.DeleteObservationsTool, &memory.DeleteObservationsArgs{Deletions: []memory.DeleteObservationsArgsDeletionsItem{
		{EntityName: "Engine", Observations: []string{"is unbuilt"}},
	}}).Success, "true")
	expect(call(ctx, memory.OpenNodesTool, &memory.OpenNodesArgs{Names: []string{"Engine"}}).Entities[0].Observations, "[has gears]")
	expect(call(ctx, memory.DeleteRelationsTool, &memory.DeleteRelationsArgs{Relations: []memory.DeleteRelationsArgsRelationsItem{
		{From: "Ada", To: "Engine", RelationType: "programs"},
	}}).Success, "true")
	expect(call(ctx, memory.DeleteEntitiesTool, &memory.DeleteEntitiesArgs{EntityNames: []string{"Ada"}}).Success, "true")
	graph := call(ctx, memory.ReadGraphTool, nil)
	expect([]int{len(graph.Entities), len(graph.Relations)}, "[1 0]")

	for listed, err := range client.Tools(ctx) {
		if err != nil || !called[listed.Name] {
			log.Fatalf("%q was not called (listing: %v)", listed.Name, err)
		}
	}
	fmt.Println("called all", len(called), "tools through their stubs")
}
