/* The help of the parameters whose choices lie in tables, written from those tables. */
#ifndef HB_BOOST_LISTED_HELP_H
#define HB_BOOST_LISTED_HELP_H

/* Python reads each task's losses from its sentence, such as `For classes: "a" or "b".` */
const char *hb_loss_help(void);
const char *hb_metric_help(void);

#endif
