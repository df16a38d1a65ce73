package io.urutau.sink.couchbase;

import io.urutau.error.ErrorCode;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.SdkJar;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import io.urutau.sink.SinkSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The entry point of the sink of type {@code couchbase}. */
public final class CouchbaseDriver implements SinkDriver {
  private static final SdkJar SDK =
      new SdkJar("urutau-couchbase.jar", "the Couchbase sink", "com.couchbase.client.java.Cluster");

  @Override
  public Map<String, SinkSpec> specs() {
    return Map.of("couchbase", new CouchbaseSpec());
  }

  @Override
  public List<ErrorCode> codes() {
    return ErrorCode.declaredIn(CouchbaseCodes.class);
  }

  @Override
  public Sink open(String pipeline, SinkPlan plan, Path scratch) {
    SDK.require();
    CouchbaseSettings settings = plan.settings(CouchbaseSettings.class);
    return new CouchbaseSink(pipeline, settings.atomic(), new SdkDocumentStore(settings));
  }
}
