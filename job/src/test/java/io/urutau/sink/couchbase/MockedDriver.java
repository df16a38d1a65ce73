package io.urutau.sink.couchbase;

import io.urutau.event.Code;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/**
 * Comes before the real driver on the tests' class path, and gives its sink a {@link MockedStore}.
 */
public final class MockedDriver implements SinkDriver {
  @Override
  public Set<String> types() {
    return new CouchbaseDriver().types();
  }

  @Override
  public List<Code> codes() {
    return List.of();
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    return new CouchbaseSink(pipeline, plan.atomic(), MockedStore.of(plan.namespace()));
  }
}
