package io.urutau.source.kafka;

import io.urutau.event.Code;
import io.urutau.plan.Plan;
import io.urutau.plan.SourcePlan;
import io.urutau.source.Source;
import io.urutau.source.SourceDriver;
import io.urutau.source.kafka.message.MessageCodes;
import java.util.List;
import java.util.Objects;

/** The source of kind {@code kafka}. */
public final class KafkaDriver implements SourceDriver {
  @Override
  public String kind() {
    return "kafka";
  }

  @Override
  public Source open(SourcePlan plan) {
    return new KafkaSource(Objects.requireNonNull(plan.kafka()), "urutau", List.of());
  }

  @Override
  public Source open(Plan plan) {
    return new KafkaSource(
        Objects.requireNonNull(plan.source().kafka()), "urutau-" + plan.pipeline(), plan.routes());
  }

  @Override
  public List<Code> codes() {
    return Code.declaredIn(KafkaCodes.class, MessageCodes.class);
  }

  @Override
  public List<Code> outages() {
    return List.of(KafkaCodes.UNREACHABLE);
  }
}
