package io.urutau.operator;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.urutau.kube.Blueprint;
import io.urutau.kube.Manifests;
import io.urutau.kube.Names;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * What a pipeline's Secrets are like now. They are read by name and never watched, so the operator
 * can list no Secret and keeps none.
 *
 * @param missing a line for each Secret or key that is not there
 * @param digest changes with their contents. It is keyed by the token, so no password can be
 *     guessed from it
 */
record Secrets(List<String> missing, String digest, io.urutau.plan.Secret token) {
  private static final int TOKEN_BYTES = 24;
  private static final int DIGEST_BYTES = 8;
  private static final String HMAC = "HmacSHA256";
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Makes the token's Secret if there is none. */
  static Secrets read(
      KubernetesClient client, CdcPipeline pipeline, Names names, Blueprint blueprint) {
    var secrets = client.secrets().inNamespace(pipeline.getMetadata().getNamespace());
    Secret own = secrets.withName(names.token()).get();
    if (own == null) {
      own = secrets.resource(newToken(pipeline, names)).create();
    }
    String encoded = own.getData().getOrDefault(Manifests.TOKEN_KEY, "");
    List<String> missing = new ArrayList<>();
    if (encoded.isEmpty()) {
      missing.add("the Secret %s has no key token; add one, or delete it".formatted(names.token()));
    }
    List<Map<String, String>> contents = new ArrayList<>();
    for (Blueprint.Need need : blueprint.needs()) {
      Secret secret = secrets.withName(need.secret()).get();
      if (secret != null) {
        contents.add(new TreeMap<>(secret.getData()));
        need.keys().stream()
            .filter(key -> secret.getData().getOrDefault(key, "").isEmpty())
            .forEach(
                key -> missing.add("the Secret %s has no key %s".formatted(need.secret(), key)));
      } else if (!need.optional()) {
        missing.add("the Secret %s does not exist".formatted(need.secret()));
      }
    }
    String token = new String(Base64.getDecoder().decode(encoded), StandardCharsets.UTF_8);
    return new Secrets(
        missing, digest("key " + token, contents.toString()), new io.urutau.plan.Secret(token));
  }

  private static Secret newToken(CdcPipeline pipeline, Names names) {
    byte[] random = new byte[TOKEN_BYTES];
    RANDOM.nextBytes(random);
    return new SecretBuilder()
        .withNewMetadata()
        .withName(names.token())
        .addToLabels(Names.LABEL, names.base())
        .addToOwnerReferences(Owned.reference(pipeline))
        .endMetadata()
        .addToStringData(Manifests.TOKEN_KEY, HexFormat.of().formatHex(random))
        .build();
  }

  private static String digest(String key, String text) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(key.getBytes(StandardCharsets.UTF_8), HMAC));
      byte[] digest = mac.doFinal(text.getBytes(StandardCharsets.UTF_8));
      return HexFormat.of().formatHex(digest, 0, DIGEST_BYTES);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
