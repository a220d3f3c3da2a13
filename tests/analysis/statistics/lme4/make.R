# Writes trials.csv and fits.csv. Run it in this folder: Rscript make.R
library(lme4)
set.seed(1)
participant <- rep(1:10, times = seq(12, 48, by = 4))
n <- length(participant)
trials <- data.frame(participant, a = rbinom(n, 1, 0.6), b = round(runif(n), 3))
mean <- with(trials, 0.4 * a - 1.2 * b + 0.8 * a * b)
trials$amplitude <- round(mean + rnorm(10, 0, 0.7)[participant] + rnorm(n), 3)
trials$centred <- round(trials$amplitude - ave(trials$amplitude, participant), 3)
trials$switch <- rbinom(n, 1, plogis(mean + rnorm(10)[participant]))
write.csv(trials, "trials.csv", row.names = FALSE, quote = FALSE)

fits <- list(
  amplitude = lmer(amplitude ~ a * b + (1 | participant), trials),
  centred = lmer(centred ~ a * b + (1 | participant), trials),
  switch = glmer(switch ~ a * b + (1 | participant), trials, binomial,
                 control = glmerControl(optimizer = "bobyqa", tolPwrss = 1e-12))
)
rows <- lapply(names(fits), function(name) {
  fit <- fits[[name]]
  data.frame(model = name, estimate = fixef(fit), se = sqrt(diag(vcov(fit))),
             participant_sd = sqrt(VarCorr(fit)$participant[1]), deviance = -2 * logLik(fit)[1],
             lme4 = as.character(packageVersion("lme4")))
})
write.csv(do.call(rbind, rows), "fits.csv", row.names = FALSE, quote = FALSE)
