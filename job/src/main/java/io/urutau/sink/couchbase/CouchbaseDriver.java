package io.urutau.sink.couchbase;

import io.urutau.event.Code;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The sink of type {@code couchbase}. */
public final class CouchbaseDriver implements SinkDriver {
  @Override
  public Set<String> types() {
    return Set.of("couchbase");
  }

  @Override
  public List<Code> codes() {
    return Code.declaredIn(CouchbaseCodes.class);
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    return new CouchbaseSink(pipeline, plan.atomic(), new SdkStore(plan));
  }
}
